/* Prints the ground's height at a spot.
 *
 *     cargo build --release -p ecotone-ffi
 *     cc -std=c99 -I crates/ffi/include crates/ffi/examples/height.c -L target/release -lecotone_ffi -o height
 *     LD_LIBRARY_PATH=target/release ./height pipelines/hills.ron 7 120 80
 */

#include <stdio.h>
#include <stdlib.h>

#include "ecotone.h"

static int read_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end != text && *end == '\0';
}

int main(int argc, char **argv) {
    double x, y;
    if (argc != 5 || !read_number(argv[3], &x) || !read_number(argv[4], &y)) {
        fprintf(stderr, "usage: height PIPELINE SEED X Y, where X and Y are numbers\n");
        return 1;
    }
    EcotoneRecipe *recipe = NULL;
    EcotoneWorld *world = NULL;
    float height;
    int failed = ecotone_recipe_new(argv[1], &recipe) || ecotone_recipe_set_seed(recipe, argv[2]) ||
                 ecotone_world_load(recipe, &world) || ecotone_world_height(world, x, y, &height);
    if (failed) {
        fprintf(stderr, "%s\n", ecotone_error());
    } else {
        printf("%.3f\n", height);
    }
    ecotone_world_free(world);
    ecotone_recipe_free(recipe);
    return failed;
}
