"""From findings to a draft: plan the sentences, word each, and read it back."""
