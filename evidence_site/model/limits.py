"""Sizes past which input is refused. docs/reference/limits.md lists them."""

MIB = 1024 * 1024

TYPED_FILE_BYTES = 16 * MIB
YAML_DEPTH = 20
YAML_VALUES = 1_000_000
ID_BYTES = 200
PATH_CHARACTERS = 1000
GLOB_WILDCARDS = 8

REPORT_BYTES = 256 * MIB
REPORT_DEPTH = 100
STORED_FILE_BYTES = 128 * MIB
STAMP_BYTES = 16 * MIB
ATTACHMENT_BYTES = 16 * MIB

# A shorter value is not masked, as it would be found in ordinary words.
SECRET_CHARACTERS = 8

# A larger reach is dropped, and the recording goes on.
REACH_BYTES = 128 * MIB
PACKED_REACH_BYTES = 8 * MIB

# Longer text is cut, not refused.
FAILURE_MESSAGE_CHARACTERS = 2000
REASON_CHARACTERS = 200
EXPLANATION_CHARACTERS = 400
FAILED_CASES = 100
UNCLEARED_PATHS = 200
SPEC_BYTES = 4 * MIB
