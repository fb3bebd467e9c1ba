"""The preset that follows the rules of R's netseer, within the one pipeline."""
