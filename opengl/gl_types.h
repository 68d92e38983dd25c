/* The types of the hooked commands, so that the build needs the registry and no OpenGL headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef void (*ut_gl_function)(void);

typedef unsigned GLenum, GLbitfield, GLuint, GLhandleARB;
typedef int GLint, GLsizei, GLfixed;
typedef short GLshort;
typedef unsigned char GLboolean, GLubyte;
typedef char GLchar, GLcharARB;
typedef float GLfloat;
typedef double GLdouble;
typedef int64_t GLint64;
typedef uint64_t GLuint64;
typedef long GLintptr, GLintptrARB, GLsizeiptr, GLsizeiptrARB;
typedef void *GLsync, *GLeglImageOES;

typedef void Display, XVisualInfo;
typedef int Bool;
typedef unsigned long Window, GLXDrawable, GLXPbuffer, GLXWindow;
typedef void *GLXContext, *GLXFBConfig, *GLXFBConfigSGIX;
#define __GLXextFuncPtr ut_gl_function /* NOLINT: the registry's name */

typedef unsigned EGLBoolean, EGLenum;
typedef int32_t EGLint;
typedef intptr_t EGLAttrib;
typedef uint64_t EGLTime;
typedef void *EGLConfig, *EGLContext, *EGLDisplay, *EGLSurface, *EGLSync;

#define EGL_HEIGHT 0x3056
#define EGL_WIDTH 0x3057
#define EGL_TIMEOUT_EXPIRED 0x30f5
