/* A library may keep a command's address in a variable of the command's own name. The dynamic
 * linker binds it to our export of that name, and the library would then write to our code. */
#pragma once

/* Binds such variables as they would be without us, in every object that is loaded. It costs little
 * if none has been loaded since the last call. Thread safe. */
void ut_gl_rebind_variables(void);
