"""Mutation testing for claims: put a fault into a claim's code in a scratch copy, and see whether its tests fail.

The manual calls such a fault a break. The field calls it a mutant, and says "killed" where we say "noticed".
"""
