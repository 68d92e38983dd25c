/* What the scenes share: contexts without a display, targets and programs. A failure exits. */
#pragma once

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <GL/gl.h>
#include <stdbool.h>

#include "../support/scene.h"

enum {
    WIDTH = 96,
    HEIGHT = 64
};

enum profile {
    CORE,
    COMPATIBILITY,
    ES
};

extern EGLDisplay display;
extern EGLSurface surface;

void require(bool holds, const char *what);

EGLContext create_context(enum profile profile, EGLContext shares_with);

/* Also has every error printed, whoever causes it. */
void make_current(EGLContext context);

/* Both of the above, with a vertex array bound. */
EGLContext start(enum profile profile);

/* Binds a new framebuffer with one texture. `label` may be NULL. */
GLuint create_target(int width, int height, GLenum format, const char *label);

/* Covers the viewport, with a loop of that many steps in each pixel. */
GLuint create_program(int steps, const char *label);
GLuint create_kernel(int steps, const char *label);

void draw(void);
void swap(void);

/* Prints a checksum of the bound framebuffer's corner. */
void print_pixels(void);
