#include "shaders.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "interpose/names.h"
#include "interpose/shader_files.h"

#define MAX_ATTACHED 32

struct shader {
    GLenum stage; /* 0 for a program */
    struct ut_program identity;

    /* Of a shader. A deleted one lives on while it is attached. */
    uint32_t attachments;
    bool is_deleted, is_binary;

    /* Of a program. */
    bool computes;
    uint32_t attached_count;
    GLuint attached[MAX_ATTACHED];

    size_t code_size;
    char code[]; /* kept only to be saved */
};

static struct shader *find(struct ut_gl_shared *shared, GLuint name)
{
    return ut_map_get(&shared->shaders, name);
}

static void remove_if_unused(struct ut_gl_shared *shared, GLuint name)
{
    const struct shader *shader = find(shared, name);
    if (shader && shader->is_deleted && !shader->attachments) {
        free(ut_map_remove(&shared->shaders, name));
        ut_names_set(&shared->labels, ut_gl_key(GL_PROGRAM, name), NULL);
    }
}

static void detach_at(struct ut_gl_shared *shared, struct shader *program, uint32_t index)
{
    const GLuint name = program->attached[index];
    program->attached[index] = program->attached[--program->attached_count];
    struct shader *shader = find(shared, name);
    if (shader && shader->attachments)
        shader->attachments--;
    remove_if_unused(shared, name);
}

void ut_gl_shader_create(struct ut_gl_shared *shared, GLuint name, GLenum stage)
{
    pthread_mutex_lock(&shared->lock);
    struct shader *shader =
        name ? ut_gl_find_or_add(&shared->shaders, name, sizeof(*shader)) : NULL;
    if (shader)
        *shader = (struct shader){.stage = stage};
    ut_names_set(&shared->labels, ut_gl_key(GL_PROGRAM, name), NULL);
    pthread_mutex_unlock(&shared->lock);
}

void ut_gl_shader_delete(struct ut_gl_shared *shared, GLuint name, bool is_in_use)
{
    pthread_mutex_lock(&shared->lock);
    struct shader *shader = find(shared, name);
    if (shader) {
        while (shader->attached_count)
            detach_at(shared, shader, 0);
        shader->is_deleted = true;
        if (!is_in_use)
            remove_if_unused(shared, name);
    }
    pthread_mutex_unlock(&shared->lock);
}

void ut_gl_shader_finish_delete(struct ut_gl_shared *shared, GLuint name)
{
    pthread_mutex_lock(&shared->lock);
    remove_if_unused(shared, name);
    pthread_mutex_unlock(&shared->lock);
}

static void keep_code(struct ut_gl_shared *shared, GLuint name, const void *code, size_t size)
{
    struct shader *before = find(shared, name), *after = malloc(sizeof(*after) + size);
    if (!after || !ut_map_put(&shared->shaders, name, after)) {
        free(after);
        before->code_size = 0;
        ut_interpose_out_of_memory();
        return;
    }
    *after = *before;
    after->code_size = size;
    memcpy(after->code, code, size);
    free(before);
}

static void set_code(struct ut_gl_shared *shared, GLuint name, const void *code, size_t size,
                     bool is_binary)
{
    const uint64_t hash = ut_hash_bytes(code, size, 0);
    pthread_mutex_lock(&shared->lock);
    struct shader *shader = find(shared, name);
    if (shader) {
        shader->identity = (struct ut_program){.hash = ut_hash_number(hash + shader->stage)};
        shader->is_binary = is_binary;
        shader->computes = false;
        if (shader->stage && ut_shader_files_wanted())
            keep_code(shared, name, code, size);
    }
    pthread_mutex_unlock(&shared->lock);
}

/* The driver refuses a name before it reads any pointer, so the program's may not be valid then. */
static bool is_known(struct ut_gl_shared *shared, GLuint name, bool may_be_program)
{
    pthread_mutex_lock(&shared->lock);
    const struct shader *shader = find(shared, name);
    const bool is_fit = shader && (shader->stage || may_be_program);
    pthread_mutex_unlock(&shared->lock);
    return is_fit;
}

/* The strings are joined, so that the hash does not depend on how the source was split. */
void ut_gl_shader_set_source(struct ut_gl_shared *shared, GLuint shader, GLsizei count,
                             const char *const *strings, const GLint *lengths)
{
    if (!strings || !is_known(shared, shader, false))
        return;
    for (GLsizei i = 0; i < count; i++) {
        if (!strings[i])
            return;
    }
    struct ut_bytes source = {0};
    for (GLsizei i = 0; i < count; i++)
        ut_bytes_append(&source, strings[i],
                        lengths && lengths[i] >= 0 ? (size_t)lengths[i] : strlen(strings[i]));
    if (source.failed)
        ut_interpose_out_of_memory();
    else if (source.size)
        set_code(shared, shader, source.data, source.size, false);
    ut_bytes_fini(&source);
}

void ut_gl_shader_set_binary(struct ut_gl_shared *shared, GLuint name, const void *binary,
                             GLsizei size)
{
    if (binary && size > 0 && is_known(shared, name, true))
        set_code(shared, name, binary, (size_t)size, true);
}

static uint32_t index_of(const struct shader *program, GLuint shader)
{
    uint32_t index = 0;
    while (index < program->attached_count && program->attached[index] != shader)
        index++;
    return index;
}

void ut_gl_shader_attach(struct ut_gl_shared *shared, GLuint program, GLuint shader)
{
    pthread_mutex_lock(&shared->lock);
    struct shader *whole = find(shared, program), *part = find(shared, shader);
    if (whole && part && !whole->stage && part->stage && whole->attached_count < MAX_ATTACHED &&
        index_of(whole, shader) == whole->attached_count) {
        whole->attached[whole->attached_count++] = shader;
        part->attachments++;
    }
    pthread_mutex_unlock(&shared->lock);
}

void ut_gl_shader_detach(struct ut_gl_shared *shared, GLuint program, GLuint shader)
{
    pthread_mutex_lock(&shared->lock);
    struct shader *whole = find(shared, program);
    if (whole && index_of(whole, shader) < whole->attached_count)
        detach_at(shared, whole, index_of(whole, shader));
    pthread_mutex_unlock(&shared->lock);
}

static const char *stage_name(GLenum stage)
{
    switch (stage) {
    case GL_VERTEX_SHADER:
        return "vert";
    case GL_TESS_CONTROL_SHADER:
        return "tesc";
    case GL_TESS_EVALUATION_SHADER:
        return "tese";
    case GL_GEOMETRY_SHADER:
        return "geom";
    case GL_FRAGMENT_SHADER:
        return "frag";
    case GL_COMPUTE_SHADER:
        return "comp";
    case GL_TASK_SHADER_NV:
        return "task";
    default:
        return "mesh";
    }
}

/* A stage may be linked from several shaders. Those after its first get a number. */
static void save_shaders(struct ut_gl_shared *shared, const struct shader *program)
{
    for (uint32_t i = 0; i < program->attached_count; i++) {
        const struct shader *shader = find(shared, program->attached[i]);
        if (!shader || !shader->code_size)
            continue;
        unsigned earlier = 0;
        for (uint32_t j = 0; j < i; j++) {
            const struct shader *other = find(shared, program->attached[j]);
            earlier += other && other->stage == shader->stage;
        }
        char suffix[32];
        (void)snprintf(suffix, sizeof(suffix), "%.0u%s%s.%s", earlier, earlier ? "." : "",
                       stage_name(shader->stage), shader->is_binary ? "spv" : "glsl");
        ut_shader_files_save(program->identity.hash, suffix, shader->code, shader->code_size);
    }
}

/* Shaders and programs have one set of names, so the labels of both are kept as a program's. */
static void apply_label(struct ut_gl_shared *shared, GLuint name, struct ut_program *identity)
{
    if (ut_names_copy(&shared->labels, ut_gl_key(GL_PROGRAM, name), identity->name,
                      sizeof(identity->name)))
        identity->name_source = UT_NAME_MODULE;
}

void ut_gl_shader_link(struct ut_gl_shared *shared, GLuint program)
{
    pthread_mutex_lock(&shared->lock);
    struct shader *whole = find(shared, program);
    if (whole && !whole->stage) {
        whole->identity = (struct ut_program){0};
        whole->computes = false;
        for (uint32_t i = 0; i < whole->attached_count; i++) {
            const struct shader *shader = find(shared, whole->attached[i]);
            if (!shader)
                continue;
            struct ut_program part = shader->identity;
            apply_label(shared, whole->attached[i], &part);
            ut_program_link(&whole->identity, &part);
            whole->computes |= shader->stage == GL_COMPUTE_SHADER;
        }
        save_shaders(shared, whole);
    }
    pthread_mutex_unlock(&shared->lock);
}

/* It goes through the same steps as the driver, with a shader whose name is in no one's use. */
void ut_gl_shader_create_linked(struct ut_gl_shared *shared, GLuint program, GLenum stage,
                                GLsizei count, const char *const *strings)
{
    if (!program)
        return;
    const GLuint shader = ~program;
    ut_gl_shader_create(shared, shader, stage);
    ut_gl_shader_set_source(shared, shader, count, strings, NULL);
    ut_gl_shader_create(shared, program, 0);
    ut_gl_shader_attach(shared, program, shader);
    ut_gl_shader_link(shared, program);
    ut_gl_shader_detach(shared, program, shader);
    ut_gl_shader_delete(shared, shader, false);
}

void ut_gl_shader_set_local_size(struct ut_gl_shared *shared, GLuint program,
                                 const uint32_t size[3])
{
    pthread_mutex_lock(&shared->lock);
    struct shader *record = find(shared, program);
    if (record)
        memcpy(record->identity.local_size, size, sizeof(record->identity.local_size));
    pthread_mutex_unlock(&shared->lock);
}

bool ut_gl_shader_describe(struct ut_gl_shared *shared, GLuint name, struct ut_program *identity)
{
    pthread_mutex_lock(&shared->lock);
    const struct shader *shader = find(shared, name);
    *identity = shader ? shader->identity : (struct ut_program){0};
    const bool computes = shader && shader->computes;
    pthread_mutex_unlock(&shared->lock);
    apply_label(shared, name, identity);
    return computes;
}
