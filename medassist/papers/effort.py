"""The released name of `medassist.papers.recipe`."""

from medassist.papers.recipe import Recipe

Effort = Recipe
