/* The size of pixels as a program uploads or reads them. Thread safe. */
#pragma once

#include "gl_api.h"

/* The bytes of one pixel, without any padding of its row; 0 for a format or type that is unknown.
 */
uint32_t ut_gl_pixel_size(GLenum format, GLenum type);
