using System;
using Ecotone.Native;
using static Ecotone.Interop;
using static Ecotone.Native.NativeMethods;

namespace Ecotone
{
    /// <summary>A pipeline, with what a game puts in place of its own choices. One thread at a time may use it.</summary>
    public sealed unsafe class Recipe : NativeHandle
    {
        /// <summary>Nothing is read yet.</summary>
        public Recipe(string path)
        {
            EcotoneRecipe* made;
            fixed (byte* text = Utf8(path))
                Check(ecotone_recipe_new(text, &made));
            SetHandle((IntPtr)made);
        }

        /// <summary>Replaces the pipeline's seed.</summary>
        public void SetSeed(string seed) => Use(own =>
        {
            fixed (byte* text = Utf8(seed))
                return Check(ecotone_recipe_set_seed((EcotoneRecipe*)own, text));
        });

        /// <summary>Replaces one of its values, as the command's --set does.</summary>
        public void SetValue(string path, string value) => Use(own =>
        {
            fixed (byte* name = Utf8(path), text = Utf8(value))
                return Check(ecotone_recipe_set_value((EcotoneRecipe*)own, name, text));
        });

        /// <summary>Gives it what <see cref="Level.SavedEdits"/> gave.</summary>
        public void SetEdits(string edits) => Use(own =>
        {
            fixed (byte* text = Utf8(edits))
                return Check(ecotone_recipe_set_edits((EcotoneRecipe*)own, text));
        });

        /// <summary>Gives it a file from memory. Once it has one, the file system is never read.</summary>
        public void AddFile(string path, byte[] contents) => Use(own =>
        {
            fixed (byte* name = Utf8(path), bytes = contents)
                return Check(ecotone_recipe_add_file((EcotoneRecipe*)own, name, bytes, (UIntPtr)contents.Length));
        });

        /// <inheritdoc/>
        protected override bool ReleaseHandle()
        {
            ecotone_recipe_free((EcotoneRecipe*)handle);
            return true;
        }
    }

    /// <summary>A world for a server or a tool. Its calls wait for their answers, and any number of threads may make them.</summary>
    public sealed unsafe class World : NativeHandle
    {
        /// <summary>Loads it.</summary>
        public World(Recipe recipe)
        {
            SetHandle(recipe.Use(own =>
            {
                Native.EcotoneWorld* made;
                Check(ecotone_world_load((EcotoneRecipe*)own, &made));
                return (IntPtr)made;
            }));
        }

        /// <summary>Two programs that agree on this make the same world.</summary>
        public string Fingerprint => Use(own =>
        {
            byte* text;
            Check(ecotone_world_fingerprint((Native.EcotoneWorld*)own, &text));
            return Text(text);
        });

        /// <summary>The ground's height at some metres east and north.</summary>
        public float Height(double east, double north) => Use(own =>
        {
            float height;
            Check(ecotone_world_height((Native.EcotoneWorld*)own, east, north, &height));
            return height;
        });

        /// <inheritdoc/>
        protected override bool ReleaseHandle()
        {
            ecotone_world_free((Native.EcotoneWorld*)handle);
            return true;
        }
    }
}
