"""The released names of what is now in `negatives`."""

from medassist.training import negatives

impostors, misoriented = negatives.negatives, negatives.misoriented
