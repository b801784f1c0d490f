(* A model of every Section's variables: Z is uniform on (0, 1), and Pr E is the length of the longest
   interval inside E. The test appends each hypothesis as a lemma, with the proof `prove_fact`. *)
Require Import Reals Lra.
Open Scope R_scope.

Definition G x := Rmax 0 (Rmin x 1).
Definition Ginv (w : R) := w.
Definition Omega := {x : R | 0 < x < 1}.
Definition Z (o : Omega) := proj1_sig o.
Definition some_outcome : Omega. exists (1 / 2). lra. Defined.

Lemma G_cases x : x <= 0 /\ G x = 0 \/ 0 <= x <= 1 /\ G x = x \/ 1 <= x /\ G x = 1.
Proof. unfold G, Rmax, Rmin. destruct (Rle_dec x 1); destruct (Rle_dec 0 _); lra. Qed.

Lemma Z_interior o : 0 < Z o < 1 /\ G (Z o) = Z o.
Proof. pose proof (G_cases (Z o)). destruct o. unfold Z in *. simpl in *. lra. Qed.

Definition lengths (E : Omega -> Prop) d :=
  exists a b, (0 <= a <= b /\ b <= 1) /\ d = b - a /\ forall o, a < Z o < b -> E o.

Lemma lengths_zero E : lengths E 0.
Proof. exists 0, 0. repeat split; intros; try lra. Qed.

Lemma lengths_bounded E : is_upper_bound (lengths E) 1.
Proof. intros d (a & b & ? & ? & _). lra. Qed.

Definition supremum E :=
  completeness (lengths E) (ex_intro _ 1 (lengths_bounded E)) (ex_intro _ 0 (lengths_zero E)).
Definition Pr E := proj1_sig (supremum E).

Lemma Pr_lub E : is_lub (lengths E) (Pr E).
Proof. exact (proj2_sig (supremum E)). Qed.

Lemma Pr_range E : 0 <= Pr E <= 1.
Proof. split; apply (Pr_lub E); [apply lengths_zero | apply lengths_bounded]. Qed.

Lemma Pr_monotone (E F : Omega -> Prop) : (forall o, E o -> F o) -> Pr E <= Pr F.
Proof.
  intro inside. apply (Pr_lub E). intros d (a & b & ? & ? & ?). apply (Pr_lub F). exists a, b. auto.
Qed.

Lemma Pr_interval (E : Omega -> Prop) a b : 0 <= a <= b /\ b <= 1 ->
  (forall o, a < Z o < b -> E o) -> (forall o, E o -> a <= Z o <= b) -> Pr E = b - a.
Proof.
  intros order inner outer. apply Rle_antisym; apply (Pr_lub E); [| exists a, b; auto].
  intros d (u & v & range & -> & inside). apply Rnot_lt_le. intro longer.
  assert (between : forall x, u < x < v -> a <= x <= b).
  { intros x ?. assert (unit : 0 < x < 1) by lra. apply (outer (exist _ x unit)), inside. assumption. }
  pose (margin := (v - u - (b - a)) / 3).
  pose proof (between (u + margin)). pose proof (between (v - margin)). unfold margin in *. lra.
Qed.

Ltac prove_law a b :=
  match goal with sandwich : forall o, _ /\ _ |- Pr ?E = _ =>
    rewrite (Pr_interval E a b); [lra | lra | |];
    intros o ?; pose proof (Z_interior o); destruct (sandwich o) as [inner outer];
    [apply inner; lra | assert (E o) as event by assumption; specialize (outer event); lra]
  end.

Ltac prove_fact := unfold Ginv; intros; first
  [ apply Pr_range
  | now apply Pr_monotone
  | match goal with o : Omega |- _ => pose proof (Z_interior o); lra end
  | match goal with
    | |- Pr _ = G ?b - G ?a => pose proof (G_cases a); pose proof (G_cases b); prove_law (G a) (G b)
    | |- Pr _ = G ?b => pose proof (G_cases b); prove_law 0 (G b)
    | |- Pr _ = 1 - G ?a => pose proof (G_cases a); prove_law (G a) 1
    | |- Pr _ = ?b - ?a => prove_law a b
    end
  | match goal with
    | x : R, y : R |- _ => pose proof (G_cases x); pose proof (G_cases y); lra
    | x : R |- _ => pose proof (G_cases x); lra
    end ].
