/* Drives the C interface, with good arguments and bad. It is linked with the studio's library, and given tests/lopsided.ron.
 * It prints one tile's heights and instances, for tests/plugins/compare.py. */

#define _POSIX_C_SOURCE 199309L

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "ecotone.h"

#define CHECK(holds) \
    if (!(holds)) { fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #holds, ecotone_error()); exit(1); }
#define OK(call) CHECK((call) == ECOTONE_STATUS_OK)
#define REFUSED(call, status, words) CHECK((call) == ECOTONE_STATUS_##status && strstr(ecotone_error(), words))
#define BAD(call, words) REFUSED(call, BAD_ARGUMENT, words)

static const double FOCUS[2] = {100, 100};
static char last_text[1024];
static int counts[ECOTONE_EVENT_KIND_FAILED + 1];

static EcotoneRecipe *from_memory(const char *stages) {
    char text[512];
    EcotoneRecipe *recipe;
    snprintf(text, sizeof text,
             "Pipeline(version: 1, seed: 1, world: (size: Endless), stages: {\"x\": Formula(formula: \"x\"), %s}, outputs: {\"height\": \"h\"})", stages);
    OK(ecotone_recipe_new("packed/world.ron", &recipe));
    OK(ecotone_recipe_add_file(recipe, "packed/world.ron", (const uint8_t *)text, strlen(text)));
    return recipe;
}

/* Reads all that a mesh points to, so that valgrind sees it. */
static void read_mesh(const EcotoneMesh *mesh) {
    for (size_t at = 0; at < mesh->index_count; at++) {
        size_t vertex = mesh->indices[at];
        CHECK(vertex < mesh->vertex_count && isfinite(mesh->positions[3 * vertex + 2] + mesh->normals[3 * vertex + 2] + mesh->colours[4 * vertex + 3]));
    }
}

static void print_tile(EcotoneLevel *level, const EcotoneTile *tile) {
    EcotoneCatalogue catalogue;
    OK(ecotone_level_catalogue(level, &catalogue));
    double x = tile->position[0], y = tile->position[1];
    printf("area %g %g %g %g\n", x, y, x + 64, y + 64);
    for (size_t at = 0; at < tile->columns * tile->rows; at += 37) {
        int sum = 0;
        for (size_t paint = 0; paint < tile->paint_count; paint++) {
            CHECK(tile->paints[paint] < catalogue.paint_count);
            sum += tile->splats[paint / 4][4 * at + paint % 4];
        }
        CHECK(sum == 255);
        if (!isnan(tile->heights[at])) {
            printf("ground %g %g %.6f\n", x + at % tile->columns, y + at / tile->columns, tile->heights[at]);
        }
    }
    for (const EcotoneBatch *batch = tile->batches; batch < tile->batches + tile->batch_count; batch++) {
        read_mesh(&catalogue.kinds[batch->kind].fine);
        CHECK(batch->solid == ECOTONE_SOLID_CYLINDER && batch->size[0] == 1);
        for (size_t at = 0; at < batch->count; at++) {
            const float *matrix = batch->matrices + 12 * at;
            printf("instance %s %" PRIu64 " %.4f %.4f %.4f\n", catalogue.kinds[batch->kind].layer, batch->ids[at], x + matrix[3], y + matrix[7], matrix[11]);
        }
    }
}

/* Runs frames until nothing is pending, and counts their events. */
static void settle(EcotoneLevel *level, int prints) {
    EcotoneUpdate update;
    memset(counts, 0, sizeof counts);
    do {
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
        OK(ecotone_level_update(level, FOCUS, 1, &update));
        for (const EcotoneEvent *event = update.events; event < update.events + update.event_count; event++) {
            counts[event->kind]++;
            if (event->text) {
                snprintf(last_text, sizeof last_text, "%s", event->text);
            }
            if (event->kind == ECOTONE_EVENT_KIND_SHOW) {
                read_mesh(&event->tile->ground);
                read_mesh(&event->tile->water);
                read_mesh(&event->tile->solids);
                if (prints && event->key.ring == 0 && event->key.column == 1 && event->key.row == 1) {
                    print_tile(level, event->tile);
                }
            }
        }
    } while (update.pending > 0);
}

static void worlds(void) {
    EcotoneRecipe *recipe = from_memory("\"h\": Inverted(input: \"x\", top: 50)");
    EcotoneWorld *world;
    const char *fingerprint;
    float height;
    OK(ecotone_world_load(recipe, &world));
    OK(ecotone_world_height(world, 7.5, -3, &height));
    OK(ecotone_world_fingerprint(world, &fingerprint));
    CHECK(height == 42.5f && strlen(fingerprint) == 32);
    BAD(ecotone_world_height(NULL, 0, 0, &height), "`world` is null");
    BAD(ecotone_world_height(world, 0, 0, NULL), "`height` is null");
    BAD(ecotone_world_height(world, NAN, 0, &height), "not within");
    BAD(ecotone_world_height(world, 0, 1e300, &height), "not within");
    BAD(ecotone_world_fingerprint(world, NULL), "null");
    ecotone_world_free(world);

    OK(ecotone_recipe_set_value(recipe, "h.top", "-1"));
    REFUSED(ecotone_world_load(recipe, &world), FAILED, "it panicked: a stage with a bug");
    CHECK(world == NULL);
    OK(ecotone_recipe_set_value(recipe, "h.tpo", "1"));
    REFUSED(ecotone_world_load(recipe, &world), FAILED, "`top`");
    BAD(ecotone_world_load(NULL, &world), "`recipe` is null");
    BAD(ecotone_world_load(recipe, NULL), "`world` is null");
    BAD(ecotone_recipe_set_seed(recipe, NULL), "`seed` is null");
    BAD(ecotone_recipe_set_seed(recipe, "\xff"), "not UTF-8");
    BAD(ecotone_recipe_set_edits(NULL, ""), "`recipe` is null");
    BAD(ecotone_recipe_set_value(recipe, "a", NULL), "`value` is null");
    BAD(ecotone_recipe_add_file(recipe, "a", NULL, 1), "`bytes` is null");
    BAD(ecotone_recipe_add_file(recipe, "a", (const uint8_t *)"", SIZE_MAX), "long");
    ecotone_recipe_free(recipe);
    BAD(ecotone_recipe_new(NULL, &recipe), "`path` is null");
    ecotone_recipe_free(NULL);
    ecotone_world_free(NULL);
    ecotone_level_free(NULL);
}

static void bad_levels(void) {
    EcotoneRecipe *recipe = from_memory("\"h\": Heightmap(path: \"absent.png\")");
    EcotoneSettings settings = ecotone_default_settings();
    EcotoneLevel *level;
    EcotoneUpdate update;
    EcotoneGround ground;
    EcotoneInstance instance;
    EcotoneCatalogue catalogue;
    OK(ecotone_level_open(recipe, &settings, &level));
    settle(level, 0);
    CHECK(counts[ECOTONE_EVENT_KIND_FAILED] == 1 && strstr(last_text, "absent.png"));
    CHECK(ecotone_level_ground(level, 0, 0, &ground) == ECOTONE_STATUS_NOTHING && ecotone_level_catalogue(level, &catalogue) == ECOTONE_STATUS_NOTHING);
    OK(ecotone_level_update(level, NULL, 0, &update));
    BAD(ecotone_level_update(level, NULL, 1, &update), "`foci` is null");
    BAD(ecotone_level_update(level, (double[]){0, INFINITY}, 1, &update), "not within");
    BAD(ecotone_level_update(level, FOCUS, 1, NULL), "`update` is null");
    BAD(ecotone_level_update(NULL, FOCUS, 1, &update), "`level` is null");
    BAD(ecotone_level_ground(level, 0, 0, NULL), "null");
    BAD(ecotone_level_nearest(level, 0, 0, -1, NULL, &instance), "`within`");
    BAD(ecotone_level_catalogue(level, NULL), "null");
    BAD(ecotone_level_saved_edits(level, NULL), "null");
    BAD(ecotone_level_reload(level, NULL), "null");
    BAD(ecotone_level_edit(level, NULL), "null");
    BAD(ecotone_level_undo(NULL), "null");
    REFUSED(ecotone_level_edit(level, "Dgi(at: (0, 0))"), FAILED, "`Dig`");
    ecotone_level_free(level);

    BAD(ecotone_level_open(recipe, NULL, &level), "`settings` is null");
    settings.view = NAN;
    BAD(ecotone_level_open(recipe, &settings, &level), "`view`");
    settings.axes = 99;
    BAD(ecotone_level_open(recipe, &settings, &level), "no axes 99");
    ecotone_recipe_free(recipe);
}

static void good_level(const char *pipeline) {
    EcotoneSettings settings = ecotone_default_settings();
    EcotoneRecipe *recipe;
    EcotoneLevel *level;
    EcotoneGround ground;
    EcotoneInstance oak, next;
    const char *edits;
    char edit[256];
    settings.view = 20;
    OK(ecotone_recipe_new(pipeline, &recipe));
    OK(ecotone_level_open(recipe, &settings, &level));
    settle(level, 1);
    OK(ecotone_level_ground(level, 100.25, 99.5, &ground));
    CHECK(ground.is_exact && ground.normal[2] > 0.5 && ground.water == 0 && *ground.biome == '\0');
    printf("ground 100.25 99.5 %.6f\n", ground.height);

    OK(ecotone_level_nearest(level, 100, 100, 50, "oak", &oak));
    snprintf(edit, sizeof edit, "Remove(layer: \"%s\", id: %" PRIu64 ", at: (%f, %f))", oak.layer, oak.id, oak.position[0], oak.position[1]);
    OK(ecotone_level_edit(level, edit));
    OK(ecotone_level_saved_edits(level, &edits));
    OK(ecotone_recipe_set_edits(recipe, edits));
    OK(ecotone_level_undo(level));
    settle(level, 0);
    CHECK(counts[ECOTONE_EVENT_KIND_EDITED] == 1 && counts[ECOTONE_EVENT_KIND_UNDONE] == 1);
    OK(ecotone_level_nearest(level, 100, 100, 50, NULL, &next));
    CHECK(next.id == oak.id);
    OK(ecotone_level_reload(level, recipe));
    settle(level, 0);
    OK(ecotone_level_nearest(level, 100, 100, 50, "trees", &next));
    CHECK(counts[ECOTONE_EVENT_KIND_LOADED] == 1 && next.id != oak.id);
    ecotone_level_free(level);
    ecotone_recipe_free(recipe);
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && ecotone_version() == ECOTONE_VERSION && *ecotone_error() == '\0');
    worlds();
    bad_levels();
    good_level(argv[1]);
    /* The threads end by themselves, and what they still hold would count as lost. */
    nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
    return 0;
}
