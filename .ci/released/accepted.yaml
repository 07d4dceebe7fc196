# The changes since the last release that fail deployed programs, or that had to be judged by hand.
# `cargo xtask api-diff --released` fails on any other, and on one listed here that has gone.
#
# - reason: Why it must be, and what users should do.
#   changes:
#     - The text of its row
