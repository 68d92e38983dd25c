/* The program's command queues. The layer switches profiling on for each, and hides that from a
 * program that has not asked for it. Thread safe. Keeps errno.
 *
 * The functions that bear the name of an OpenCL function have its parameters and its results. */
#pragma once

#include "track.h"

cl_command_queue ut_cl_create_command_queue(cl_context context, cl_device_id device,
                                            cl_command_queue_properties flags, cl_int *error);
cl_command_queue ut_cl_create_command_queue_with_properties(cl_context context, cl_device_id device,
                                                            const cl_queue_properties *properties,
                                                            cl_int *error);
cl_int ut_cl_retain_command_queue(cl_command_queue handle);
cl_int ut_cl_release_command_queue(cl_command_queue handle);
cl_int ut_cl_get_command_queue_info(cl_command_queue handle, cl_command_queue_info name,
                                    size_t room, void *value, size_t *size_ret);
cl_int ut_cl_set_command_queue_property(cl_command_queue handle, cl_command_queue_properties flags,
                                        cl_bool enable, cl_command_queue_properties *old_flags);

/* Returns what to give a program that has asked for the extension function `name`: the driver's
 * `function`, unless that creates queues. */
void *ut_cl_extension_function(const char *name, void *function);

/* Whether any queue has had profiling that its program did not ask for. */
extern atomic_bool ut_cl_hides_any_profiling __attribute__((visibility("hidden")));

/* Whether the event's queue is such a one. */
bool ut_cl_hides_profiling_of(cl_event event);

/* Returns the queue's track, or NULL if nothing takes its ranges at the moment. */
struct ut_cl_track *ut_cl_active_track(cl_command_queue handle);
