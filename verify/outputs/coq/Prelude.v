(* Lemmas that the exported proofs share. Nothing here is assumed: all follow from the standard library. *)
Require Import Reals Lra ClassicalDescription.
Open Scope R_scope.

Definition if_then_else (condition : Prop) (a b : R) : R :=
  if excluded_middle_informative condition then a else b.

(* The sign of a difference, and of a sum of products. *)
Lemma difference_lt {a b} : a < b -> 0 < b - a. Proof. lra. Qed.
Lemma difference_le {a b} : a <= b -> 0 <= b - a. Proof. lra. Qed.
Lemma difference_ne {a b} : a <> b -> 0 < (b - a) * (b - a). Proof. intro. apply Rsqr_pos_lt. lra. Qed.
Lemma difference_eq {a b} (factor : R) : a = b -> 0 <= factor * (b - a). Proof. intros ->. lra. Qed.
Lemma square x : 0 <= x * x. Proof. apply Rle_0_sqr. Qed.
Lemma integer p : 0 < IZR (Zpos p). Proof. now apply IZR_lt. Qed.
Lemma inverse {x} : 0 < x -> 0 < / x. Proof. apply Rinv_0_lt_compat. Qed.
Lemma weaken {x} : 0 < x -> 0 <= x. Proof. lra. Qed.
Lemma product_lt {x y} : 0 < x -> 0 < y -> 0 < x * y. Proof. apply Rmult_lt_0_compat. Qed.
Lemma product_le {x y} : 0 <= x -> 0 <= y -> 0 <= x * y. Proof. apply Rmult_le_pos. Qed.
Lemma sum {x y} : 0 < x -> 0 <= y -> 0 < x + y. Proof. lra. Qed.
Lemma zero_sum {x} : 0 < x -> x = 0 -> False. Proof. lra. Qed.

(* Case distinctions. *)
Lemma split_lt a b : b <= a \/ a < b. Proof. lra. Qed.
Lemma split_le a b : b < a \/ a <= b. Proof. lra. Qed.
Lemma split_eq (a b : R) : a <> b \/ a = b. Proof. lra. Qed.
Lemma split_ne (a b : R) : a = b \/ a <> b. Proof. lra. Qed.

Lemma conditional (condition : Prop) a b :
  condition /\ if_then_else condition a b = a \/ ~ condition /\ if_then_else condition a b = b.
Proof. unfold if_then_else. destruct (excluded_middle_informative condition); auto. Qed.
Lemma minimum x y : x <= y /\ Rmin x y = x \/ y < x /\ Rmin x y = y.
Proof. unfold Rmin. destruct (Rle_dec x y); lra. Qed.
Lemma maximum x y : x <= y /\ Rmax x y = y \/ y < x /\ Rmax x y = x.
Proof. unfold Rmax. destruct (Rle_dec x y); lra. Qed.
Lemma absolute_value x : 0 <= x /\ Rabs x = x \/ x < 0 /\ Rabs x = - x.
Proof. unfold Rabs. destruct (Rcase_abs x); lra. Qed.

(* Elementary functions. *)
Lemma square_root x : 0 <= x -> 0 <= sqrt x /\ sqrt x ^ 2 = x.
Proof. split. apply sqrt_pos. now apply pow2_sqrt. Qed.
Lemma exp_positive x : 0 < exp x. Proof. apply exp_pos. Qed.
Lemma exp_tangent x : 1 + x <= exp x. Proof. apply exp_ineq1_le. Qed.
Lemma exp_monotone x y : x < y -> exp x < exp y. Proof. apply exp_increasing. Qed.
Lemma exp_sum x y z : z = x + y -> exp z = exp x * exp y. Proof. intros ->. apply exp_plus. Qed.
Lemma log_inverse x : 0 < x -> exp (ln x) = x. Proof. apply exp_ln. Qed.
Lemma log_tangent x : 0 < x -> ln x <= x - 1.
Proof. intro positive. pose proof (exp_ineq1_le (ln x)). pose proof (exp_ln x positive). lra. Qed.
Lemma log_monotone x y : 0 < x -> x < y -> ln x < ln y. Proof. apply ln_increasing. Qed.

(* The order of quantiles follows from two of the facts about G. *)
Lemma quantile_monotone {G Ginv : R -> R}
  (inverse : forall w, 0 < w < 1 -> G (Ginv w) = w)
  (least : forall w x, 0 < w < 1 -> w <= G x -> Ginv w <= x) v w :
  0 < v -> v <= w -> w < 1 -> Ginv v <= Ginv w.
Proof. intros. apply least. lra. rewrite inverse; lra. Qed.
