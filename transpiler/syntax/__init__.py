"""The lexer and the parser, which turn source text into syntax trees."""
