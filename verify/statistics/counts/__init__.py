"""Coverage for families of counts: a finite sum, which jumps at the endpoints of the intervals."""
