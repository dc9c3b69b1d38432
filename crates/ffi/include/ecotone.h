/* Ecotone's C interface. `cargo plugin bindings` writes this file; docs/running/c.md is its manual. */

#ifndef ECOTONE_H
#define ECOTONE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The version of this interface. It rises whenever a program that was built for the last would no longer work.
#define ECOTONE_VERSION 1

// East, north and up, with front faces counter-clockwise.
#define ECOTONE_AXES_WORLD 0

// East, up and south, with front faces counter-clockwise.
#define ECOTONE_AXES_GLTF 1

// East, up and south, with front faces clockwise.
#define ECOTONE_AXES_GODOT 2

// East, up and north, with front faces clockwise.
#define ECOTONE_AXES_UNITY 3

// How a call ended. After any below 0, `ecotone_error` says why.
enum EcotoneStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It did what was asked.
    ECOTONE_STATUS_OK = 0,
    // A query found nothing. That is no failure.
    ECOTONE_STATUS_NOTHING = 1,
    // A pointer was null, a text was not UTF-8, or a number was out of range.
    ECOTONE_STATUS_BAD_ARGUMENT = -1,
    // A file, a pipeline, an edit or a request was refused.
    ECOTONE_STATUS_FAILED = -2,
    // A fault in Ecotone or in a stage. The handle can still be freed.
    ECOTONE_STATUS_PANICKED = -3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum EcotoneStatus EcotoneStatus;
#else
typedef int32_t EcotoneStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an event is.
enum EcotoneEventKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // A world has loaded, with new kinds and paints. All tiles of the one before have been hidden.
    ECOTONE_EVENT_KIND_LOADED = 0,
    // The origin has moved. Add `shift` to the position of everything in the scene.
    ECOTONE_EVENT_KIND_SHIFT = 1,
    // Remove the tile with this `key`.
    ECOTONE_EVENT_KIND_HIDE = 2,
    // Add this `tile`.
    ECOTONE_EVENT_KIND_SHOW = 3,
    // The edit in `text` has been applied. Its tiles follow.
    ECOTONE_EVENT_KIND_EDITED = 4,
    // The edit in `text` has been taken back.
    ECOTONE_EVENT_KIND_UNDONE = 5,
    // A load, an edit or a tile failed, and `text` says why. All else goes on as it was.
    ECOTONE_EVENT_KIND_FAILED = 6,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum EcotoneEventKind EcotoneEventKind;
#else
typedef int32_t EcotoneEventKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an instance collides as.
enum EcotoneSolid
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Nothing.
    ECOTONE_SOLID_NONE = 0,
    // An upright cylinder.
    ECOTONE_SOLID_CYLINDER = 1,
    // A box.
    ECOTONE_SOLID_BOX = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum EcotoneSolid EcotoneSolid;
#else
typedef int32_t EcotoneSolid;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Tiles around some foci, with queries and edits. One thread at a time may use it.
//
// All that its calls point to is its own, and lasts until its next `ecotone_level_update`. Copy what you keep.
typedef struct EcotoneLevel EcotoneLevel;

// A pipeline, with what a game puts in place of its own choices. Each call copies what it is given.
typedef struct EcotoneRecipe EcotoneRecipe;

// A loaded world. Its calls wait for their answers, and any number of threads may make them at once.
typedef struct EcotoneWorld EcotoneWorld;

// The choices of a level. Start from `ecotone_default_settings`. Distances are in metres.
typedef struct EcotoneSettings {
    // What x, y and z mean in meshes, matrices, positions and normals: one of `ECOTONE_AXES_`.
    uint32_t axes;
    // How many threads make tiles. 0 is all cores but one.
    uint32_t threads;
    // How far there is ground.
    double view;
    // How far there are instances.
    double things;
    // All of a kind are there out to this many times their width away, and beyond that ever fewer.
    double sight;
    // The most megabytes of tiles to hold.
    uint32_t megabytes;
    // The world's point, east and north, that the engine's origin is at first.
    double origin[2];
    // The origin moves whenever the first focus is this far from it. With 0 it stays.
    double drift;
} EcotoneSettings;

// Names a tile for as long as it is shown.
typedef struct EcotoneTileKey {
    // Its level of detail. The nearest is 0, and only that has colliders for its instances.
    int64_t ring;
    // Its column in that ring's lattice.
    int64_t column;
    // Its row.
    int64_t row;
} EcotoneTileKey;

// Triangles. With no vertices, its pointers must not be read.
typedef struct EcotoneMesh {
    // How many vertices it has.
    size_t vertex_count;
    // Three floats for each.
    const float *positions;
    // Likewise.
    const float *normals;
    // Four floats for each: sRGB, and the opacity.
    const float *colours;
    // How many indices it has: three for each triangle.
    size_t index_count;
    // Places among the vertices.
    const uint32_t *indices;
} EcotoneMesh;

// The instances of one kind in a tile.
typedef struct EcotoneBatch {
    // Its place among the level's kinds.
    size_t kind;
    // How many there are.
    size_t count;
    // Their ids.
    const uint64_t *ids;
    // Twelve floats for each: the three rows of its matrix, from the tile's position.
    const float *matrices;
    // Its collider, which stands on an instance's origin, and is scaled and turned with it.
    EcotoneSolid solid;
    // That one's metres along x, across that, and up.
    float size[3];
} EcotoneBatch;

// A square of the world. Its samples come a row at a time, along the two level axes, from its position.
typedef struct EcotoneTile {
    // Where it goes in the engine.
    float position[3];
    // The metres between its samples.
    double step;
    // Its samples along x.
    size_t columns;
    // Its samples along the other level axis.
    size_t rows;
    // Each one's height, to collide with. It is NaN in a hole.
    const float *heights;
    // Its first vertices are the samples. The rest are a skirt, which hides the crack beside a tile of another step.
    struct EcotoneMesh ground;
    // The surface of the sea, lakes and rivers.
    struct EcotoneMesh water;
    // Caves and bridges, to draw and to collide with.
    struct EcotoneMesh solids;
    // How many paints it has: from 1 to 8.
    size_t paint_count;
    // Their places among the level's paints.
    const size_t *paints;
    // For each four of them, a picture of their shares, with four bytes for each sample. All of them sum to 255.
    const uint8_t *const *splats;
    // How many batches it has.
    size_t batch_count;
    // Its instances, by kind.
    const struct EcotoneBatch *batches;
} EcotoneTile;

// What a game should do, or know. A field that its kind does not use is zero or null.
typedef struct EcotoneEvent {
    // What it is.
    EcotoneEventKind kind;
    // For `SHIFT`.
    float shift[3];
    // For `HIDE` and `SHOW`.
    struct EcotoneTileKey key;
    // For `SHOW`.
    const struct EcotoneTile *tile;
    // For `EDITED`, `UNDONE` and `FAILED`.
    const char *text;
} EcotoneEvent;

// What one update gives.
typedef struct EcotoneUpdate {
    // How many events there are.
    size_t event_count;
    // In the order to act on them.
    const struct EcotoneEvent *events;
    // How many tiles, loads and edits are still to come. A loading screen ends at 0.
    size_t pending;
    // The world's point, east and north, that the engine's origin now is.
    double origin[2];
} EcotoneUpdate;

// One kind of instance. A text that it lacks is empty.
typedef struct EcotoneKind {
    // Its output.
    const char *layer;
    // Its name.
    const char *name;
    // Which of that name's variants it is.
    const char *variant;
    // Its width in metres, at a scale of 1.
    float width;
    // Its stand-in from near.
    struct EcotoneMesh fine;
    // Its stand-in from far.
    struct EcotoneMesh coarse;
} EcotoneKind;

// One of the ground's paints.
typedef struct EcotonePaint {
    // Its name.
    const char *name;
    // Its red, green and blue, in sRGB.
    uint8_t colour[3];
} EcotonePaint;

// The kinds and the paints that tiles name by their places.
typedef struct EcotoneCatalogue {
    // How many kinds there are.
    size_t kind_count;
    // The kinds.
    const struct EcotoneKind *kinds;
    // How many paints there are.
    size_t paint_count;
    // The paints.
    const struct EcotonePaint *paints;
} EcotoneCatalogue;

// The ground at a spot.
typedef struct EcotoneGround {
    // In metres.
    float height;
    // The unit vector out of it, in the level's axes.
    float normal[3];
    // The depth of the water over it, which is 0 where it is dry.
    float water;
    // Its main biome, which is empty if the world has none.
    const char *biome;
    // Whether it is from one of the nearest tiles, and so the world's own. A further one's is coarser.
    bool is_exact;
} EcotoneGround;

// An instance. A text that it lacks is empty.
typedef struct EcotoneInstance {
    // Unique in its layer.
    uint64_t id;
    // Its output.
    const char *layer;
    // Its kind.
    const char *kind;
    // Its own name, as a place has.
    const char *name;
    // The world's metres east, north and up.
    double position[3];
    // The metres to it, seen from above.
    double distance;
} EcotoneInstance;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The `ECOTONE_VERSION` of the library, which should be that of the header.
uint32_t ecotone_version(void);

// Why this thread's last call failed, in UTF-8. It is never null, and lasts until its next failure.
const char *ecotone_error(void);

// The usual settings, in the world's own axes.
struct EcotoneSettings ecotone_default_settings(void);

// Starts to load a recipe's world, and returns at once. A fault in it comes as a `FAILED` event.
EcotoneStatus ecotone_level_open(const struct EcotoneRecipe *recipe,
                                 const struct EcotoneSettings *settings,
                                 struct EcotoneLevel **level);

// Loads another world in this one's place, which stays until then. It gets this one's edits, unless the recipe has its own.
EcotoneStatus ecotone_level_reload(struct EcotoneLevel *level, const struct EcotoneRecipe *recipe);

// Call this each frame. `foci` has two numbers for each of `focus_count` foci: the world's metres east and north. It never waits.
EcotoneStatus ecotone_level_update(struct EcotoneLevel *level,
                                   const double *foci,
                                   size_t focus_count,
                                   struct EcotoneUpdate *update);

// The kinds and the paints of the world that has loaded, or `NOTHING` until one has.
EcotoneStatus ecotone_level_catalogue(struct EcotoneLevel *level, struct EcotoneCatalogue *catalogue);

// Adds an edit, written as in a file of them, such as `Dig(at: (3, 4), z: 20, radius: 2)`. An event says how it went.
EcotoneStatus ecotone_level_edit(struct EcotoneLevel *level, const char *edit);

// Takes the last edit back, if there is one.
EcotoneStatus ecotone_level_undo(struct EcotoneLevel *level);

// The edits, as text for a saved game. So that none is lost, it waits for those that are still being applied.
EcotoneStatus ecotone_level_saved_edits(struct EcotoneLevel *level, const char **edits);

// Frees a level, and cancels its work. Its threads end soon after, so do not unload the library. Null is allowed.
void ecotone_level_free(struct EcotoneLevel *level);

// The ground at the world's metres east and north, or `NOTHING` where no tile is shown.
EcotoneStatus ecotone_level_ground(struct EcotoneLevel *level, double x, double y, struct EcotoneGround *ground);

// The nearest instance within some metres, or `NOTHING`. `what` is an output or a kind; with null, any but undergrowth will do.
EcotoneStatus ecotone_level_nearest(struct EcotoneLevel *level,
                                    double x,
                                    double y,
                                    double within,
                                    const char *what,
                                    struct EcotoneInstance *instance);

// Starts a recipe for the pipeline at a path. Nothing is read yet.
EcotoneStatus ecotone_recipe_new(const char *path, struct EcotoneRecipe **recipe);

// Replaces the pipeline's seed.
EcotoneStatus ecotone_recipe_set_seed(struct EcotoneRecipe *recipe, const char *seed);

// Replaces one of its values, as the command's `--set` does.
EcotoneStatus ecotone_recipe_set_value(struct EcotoneRecipe *recipe, const char *path, const char *value);

// Gives it the edits that `ecotone_level_saved_edits` gave.
EcotoneStatus ecotone_recipe_set_edits(struct EcotoneRecipe *recipe, const char *edits);

// Gives it a file from memory. Once it has one, the file system is never read, so give it the pipeline and all that it names.
EcotoneStatus ecotone_recipe_add_file(struct EcotoneRecipe *recipe, const char *path, const uint8_t *bytes, size_t length);

// Frees a recipe. What was made from it lives on. Null is allowed.
void ecotone_recipe_free(struct EcotoneRecipe *recipe);

// Loads a recipe's world.
EcotoneStatus ecotone_world_load(const struct EcotoneRecipe *recipe, struct EcotoneWorld **world);

// The ground's height at some metres east and north.
EcotoneStatus ecotone_world_height(const struct EcotoneWorld *world, double x, double y, float *height);

// 32 hexadecimal digits, which last as long as the world. Two programs that agree on them make the same world.
EcotoneStatus ecotone_world_fingerprint(const struct EcotoneWorld *world, const char **fingerprint);

// Frees a world. Null is allowed.
void ecotone_world_free(struct EcotoneWorld *world);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ECOTONE_H */
