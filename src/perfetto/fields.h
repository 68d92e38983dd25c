/* Field numbers and values of Perfetto's trace format, and the names that utrace gives a meaning
 * to. docs/trace-format.md says how events map onto them. */
#pragma once

enum ut_trace_field {
    UT_TRACE_PACKET = 1,
};

enum ut_packet_field {
    UT_PACKET_CLOCK_SNAPSHOT = 6,
    UT_PACKET_TIMESTAMP = 8,
    UT_PACKET_SEQUENCE_ID = 10,
    UT_PACKET_TRACK_EVENT = 11,
    UT_PACKET_INTERNED_DATA = 12,
    UT_PACKET_SEQUENCE_FLAGS = 13,
    UT_PACKET_PREVIOUS_DROPPED = 42,
    UT_PACKET_COMPRESSED = 50,
    UT_PACKET_RENDER_STAGE = 53,
    UT_PACKET_CLOCK_ID = 58,
    UT_PACKET_DEFAULTS = 59,
    UT_PACKET_TRACK_DESCRIPTOR = 60,
    UT_PACKET_TRUSTED_PID = 79,
    UT_PACKET_FIRST_ON_SEQUENCE = 87,
    UT_PACKET_ZSTD_COMPRESSED = 133,
};

enum ut_sequence_flag {
    UT_SEQUENCE_STATE_CLEARED = 1,
    UT_SEQUENCE_NEEDS_STATE = 2,
};

enum ut_defaults_field {
    UT_DEFAULTS_TRACK_EVENT = 11, /* holds UT_TRACK_EVENT_TRACK_UUID */
    UT_DEFAULTS_CLOCK_ID = 58,
};

enum ut_snapshot_field {
    UT_SNAPSHOT_CLOCK = 1,
    UT_SNAPSHOT_PRIMARY_CLOCK = 2,
};

enum ut_clock_field {
    UT_CLOCK_ID = 1,
    UT_CLOCK_TIMESTAMP = 2,
    UT_CLOCK_IS_INCREMENTAL = 3,
    UT_CLOCK_UNIT_NS = 4,
};

enum ut_clock_id {
    UT_CLOCK_ID_BOOT = 6,
    UT_CLOCK_ID_FIRST_OF_SEQUENCE = 64,
    UT_CLOCK_ID_LAST_OF_SEQUENCE = 127,
};

enum ut_descriptor_field {
    UT_DESCRIPTOR_UUID = 1,
    UT_DESCRIPTOR_NAME = 2,
    UT_DESCRIPTOR_PROCESS = 3,
    UT_DESCRIPTOR_THREAD = 4,
    UT_DESCRIPTOR_PARENT_UUID = 5,
    UT_DESCRIPTOR_COUNTER = 8,
    UT_DESCRIPTOR_STATIC_NAME = 10,
    UT_DESCRIPTOR_DESCRIPTION = 14,
};

enum ut_counter_field {
    UT_COUNTER_FIELD_UNIT_MULTIPLIER = 4,
    UT_COUNTER_FIELD_IS_INCREMENTAL = 5,
};

enum ut_process_field {
    UT_PROCESS_PID = 1,
    UT_PROCESS_NAME = 6,
};

enum ut_thread_field {
    UT_THREAD_PID = 1,
    UT_THREAD_TID = 2,
    UT_THREAD_NAME = 5,
};

enum ut_track_event_field {
    UT_TRACK_EVENT_DELTA_US = 1,
    UT_TRACK_EVENT_CATEGORY_IID = 3,
    UT_TRACK_EVENT_ANNOTATION = 4,
    UT_TRACK_EVENT_LEGACY = 6,
    UT_TRACK_EVENT_TYPE = 9,
    UT_TRACK_EVENT_NAME_IID = 10,
    UT_TRACK_EVENT_TRACK_UUID = 11,
    UT_TRACK_EVENT_ABSOLUTE_US = 16,
    UT_TRACK_EVENT_CATEGORY = 22,
    UT_TRACK_EVENT_NAME = 23,
    UT_TRACK_EVENT_COUNTER_INT = 30,
    UT_TRACK_EVENT_COUNTER_DOUBLE = 44,
    UT_TRACK_EVENT_FLOW_ID = 47,
    UT_TRACK_EVENT_TERMINATING_FLOW_ID = 48,
};

enum ut_legacy_event_field {
    UT_LEGACY_NAME_IID = 1,
    UT_LEGACY_PHASE = 2,
    UT_LEGACY_DURATION_US = 3,
    UT_LEGACY_UNSCOPED_ID = 6,
    UT_LEGACY_ID_SCOPE = 7,
    UT_LEGACY_LOCAL_ID = 10,
    UT_LEGACY_GLOBAL_ID = 11,
};

enum ut_track_event_type {
    UT_TYPE_BEGIN = 1,
    UT_TYPE_END = 2,
    UT_TYPE_INSTANT = 3,
    UT_TYPE_COUNTER = 4,
};

enum ut_annotation_field {
    UT_ANNOTATION_NAME_IID = 1,
    UT_ANNOTATION_BOOL = 2,
    UT_ANNOTATION_UINT = 3,
    UT_ANNOTATION_INT = 4,
    UT_ANNOTATION_DOUBLE = 5,
    UT_ANNOTATION_STRING = 6,
    UT_ANNOTATION_POINTER = 7,
    UT_ANNOTATION_NAME = 10,
    UT_ANNOTATION_STRING_IID = 17,
};

/* The tables of InternedData. */
enum ut_interned_field {
    UT_INTERNED_CATEGORY = 1,
    UT_INTERNED_EVENT_NAME = 2,
    UT_INTERNED_ANNOTATION_NAME = 3,
    UT_INTERNED_GRAPHICS_CONTEXT = 23,
    UT_INTERNED_GPU_SPECIFICATION = 24,
    UT_INTERNED_ANNOTATION_STRING = 29,
};

/* An entry of one of those tables. */
enum ut_entry_field {
    UT_ENTRY_IID = 1,
    UT_ENTRY_TEXT = 2,
    UT_ENTRY_CONTEXT_PID = 2,
    UT_ENTRY_SPECIFICATION_DESCRIPTION = 3,
};

enum ut_stage_field {
    UT_STAGE_EVENT_ID = 1,
    UT_STAGE_DURATION = 2,
    UT_STAGE_QUEUE_INDEX = 3,
    UT_STAGE_STAGE_INDEX = 4,
    UT_STAGE_CONTEXT = 5,
    UT_STAGE_EXTRA = 6,
    UT_STAGE_SPECIFICATIONS = 7,
    UT_STAGE_SUBMISSION_ID = 10,
    UT_STAGE_GPU_ID = 11,
    UT_STAGE_QUEUE_IID = 13,
    UT_STAGE_STAGE_IID = 14,
    UT_STAGE_NAME = 17,     /* replaces the stage's */
    UT_STAGE_NAME_IID = 20, /* the same, from UT_INTERNED_EVENT_NAME */
};

enum ut_extra_field {
    UT_EXTRA_NAME = 1,
    UT_EXTRA_VALUE = 2,
};

/* What UT_STAGE_QUEUE_INDEX and UT_STAGE_STAGE_INDEX of older writers point into. */
enum ut_specifications_field {
    UT_SPECIFICATIONS_QUEUE = 2,
    UT_SPECIFICATIONS_STAGE = 3,
    UT_SPECIFICATION_NAME = 1, /* inside either */
};

#define UT_CATEGORY "utrace"
#define UT_CATEGORY_VERSION_PREFIX "utrace.format."
#define UT_CATEGORY_VERSION UT_CATEGORY_VERSION_PREFIX "2"
#define UT_CATEGORY_VERSION_1 UT_CATEGORY_VERSION_PREFIX "1"

/* A file starts and ends with a packet that interns one of these, so a reader can tell that it was
 * cut. They have a sequence to themselves. */
#define UT_CATEGORY_FILE_START "utrace.file.start"
#define UT_CATEGORY_FILE_END "utrace.file.end"
#define UT_FILE_MARK_SEQUENCE 16383

/* Perfetto has no field for a role or a unit, but lets a writer choose its iids. From this bit on,
 * the iid of a scope's name or format holds the role, and that of an argument's name the unit. */
#define UT_IID_TAG_SHIFT 24
/* The interned string whose iid is this plus a stage's iid holds that stage's schema. */
#define UT_IID_STAGE_SCHEMA (1u << 30)

/* What every sequence of utrace's has interned from its start. */
enum ut_fixed_iid {
    UT_IID_CATEGORY = 1,
    UT_IID_CATEGORY_VERSION = 2,
    UT_IID_KEY_FORMAT = 1,
    UT_IID_KEY_SUBMISSION = 2,
};

/* The categories of marks: instants that utrace makes itself. */
#define UT_MARK_FRAME "utrace.frame"
#define UT_MARK_LOSS "utrace.loss"
#define UT_MARK_UNMATCHED "utrace.unmatched"
#define UT_MARK_HANG "utrace.hang"
#define UT_MARK_ESTIMATED_CLOCK "utrace.estimated_clock"
#define UT_MARK_WRONG_PERIOD "utrace.wrong_period"
#define UT_MARK_SERIALIZED "utrace.serialized"
#define UT_MARK_TILED "utrace.tiled"
#define UT_MARK_TRANSLATED "utrace.translated"

/* The description of a queue's track gives its level. The program's own queues have none. */
#define UT_DESCRIPTION_INTERPOSER "Traced by an interposer"
#define UT_DESCRIPTION_DRIVER "Traced by the driver"

/* Annotations of track events. */
#define UT_KEY_FORMAT "name_format"
#define UT_KEY_SUBMISSION "submission_id"
#define UT_KEY_FRAME "frame"
#define UT_KEY_COUNT "count"
#define UT_KEY_UNMATCHED_NAME "name"

/* Extra data of render stages. */
#define UT_KEY_STAGE_DEPTH "utrace.depth"
#define UT_KEY_STAGE_FRAME "utrace.frame"
#define UT_KEY_STAGE_OVERLAP "utrace.overlap_ns"
