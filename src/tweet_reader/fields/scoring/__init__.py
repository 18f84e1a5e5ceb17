"""Find which column of a table has which role, from its first rows. It serves every format.

The cells say which columns can have a role, and the names only rank those. Where that leaves a
doubt that would change a time or a hashtag, the table is refused. `choice` joins the other modules.
"""
