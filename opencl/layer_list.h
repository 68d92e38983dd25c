/* ocl-icd 2.3 splits OPENCL_LAYERS where it lies in the environment, so a program's children get
 * only its first layer. Under `record` that is ours, and they would lose the user's own. */
#pragma once

/* Gives the variable its whole value again. Call while the loader starts the layer. */
void ut_cl_restore_layer_list(void);
