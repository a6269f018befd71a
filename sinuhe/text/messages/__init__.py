"""ICU and Fluent messages, which choose their wording by a number or a keyword. Start at `selectors`."""
