"""A slot's database: adoption, the journal, the diff and the reset."""
