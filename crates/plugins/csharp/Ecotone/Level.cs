using System;
using Ecotone.Native;
using static System.FormattableString;
using static Ecotone.Interop;
using static Ecotone.Native.NativeMethods;

namespace Ecotone
{
    /// <summary>The choices of a level, in metres. The C header describes each.</summary>
    public sealed class Settings
    {
        public Axes Axes;
        public uint Threads, Megabytes;
        public double View, Things, Sight, OriginEast, OriginNorth, Drift;

        /// <summary>The usual ones.</summary>
        public Settings()
        {
            EcotoneSettings usual = ecotone_default_settings();
            Megabytes = usual.megabytes;
            View = usual.view;
            Things = usual.things;
            Sight = usual.sight;
            Drift = usual.drift;
        }
    }

    /// <summary>Tiles around some foci, with queries and edits. Only SavedEdits ever waits.</summary>
    public sealed unsafe class Level : NativeHandle
    {
        // The library lets one thread at a time use a level.
        readonly object turn = new object();

        /// <summary>Starts to load a world. A fault in it comes as a Failed event.</summary>
        public Level(Recipe recipe, Settings settings)
        {
            OriginEast = settings.OriginEast;
            OriginNorth = settings.OriginNorth;
            SetHandle(recipe.Use(own =>
            {
                var chosen = new EcotoneSettings
                {
                    axes = (uint)settings.Axes,
                    threads = settings.Threads,
                    megabytes = settings.Megabytes,
                    view = settings.View,
                    things = settings.Things,
                    sight = settings.Sight,
                    drift = settings.Drift,
                };
                chosen.origin[0] = settings.OriginEast;
                chosen.origin[1] = settings.OriginNorth;
                EcotoneLevel* made;
                Check(ecotone_level_open((EcotoneRecipe*)own, &chosen, &made));
                return (IntPtr)made;
            }));
        }

        /// <summary>The kinds that tiles name by their places. They are new at each Loaded event.</summary>
        public Kind[] Kinds { get; private set; } = new Kind[0];
        /// <summary>The paints, likewise.</summary>
        public Paint[] Paints { get; private set; } = new Paint[0];
        /// <summary>How many tiles, loads and edits the last update was still waiting for.</summary>
        public int Pending { get; private set; } = 1;
        /// <summary>The world's point that the engine's origin is.</summary>
        public double OriginEast { get; private set; }
        /// <summary>The same, north.</summary>
        public double OriginNorth { get; private set; }

        T Call<T>(Func<IntPtr, T> call)
        {
            lock (turn)
                return Use(call);
        }

        /// <summary>Call this each frame, with the metres east and north of each focus in turn.</summary>
        public Event[] Update(params double[] foci) => Call(own =>
        {
            if (foci.Length % 2 != 0)
                throw new ArgumentException("Each focus is two numbers.");
            EcotoneUpdate update;
            fixed (double* numbers = foci)
                Check(ecotone_level_update((EcotoneLevel*)own, numbers, (UIntPtr)(foci.Length / 2), &update));
            Pending = (int)update.pending;
            OriginEast = update.origin[0];
            OriginNorth = update.origin[1];
            EcotoneEvent* first = update.events;
            Event[] events = Each(update.event_count, at => new Event(first + at));
            if (Array.Exists(events, it => it.Kind == EventKind.Loaded))
                ReadCatalogue((EcotoneLevel*)own);
            return events;
        });

        void ReadCatalogue(EcotoneLevel* own)
        {
            EcotoneCatalogue catalogue;
            Check(ecotone_level_catalogue(own, &catalogue));
            EcotoneKind* kinds = catalogue.kinds;
            EcotonePaint* paints = catalogue.paints;
            Kinds = Each(catalogue.kind_count, at => new Kind(kinds + at));
            Paints = Each(catalogue.paint_count, at => new Paint(paints + at));
        }

        /// <summary>Loads another world in this one's place. It gets this one's edits, unless the recipe has its own.</summary>
        public void Reload(Recipe recipe) => Call(own => recipe.Use(other => Check(ecotone_level_reload((EcotoneLevel*)own, (EcotoneRecipe*)other))));

        /// <summary>The ground at a spot, or null where no tile is shown.</summary>
        public Ground Ground(double east, double north) => Call(own =>
        {
            EcotoneGround found;
            return Check(ecotone_level_ground((EcotoneLevel*)own, east, north, &found)) ? new Ground(&found) : null;
        });

        /// <summary>The nearest instance of an output or a kind, or else of any but undergrowth. It is null if none is so near.</summary>
        public Instance Nearest(double east, double north, double within, string what = null) => Call(own =>
        {
            EcotoneInstance found;
            fixed (byte* text = Utf8(what))
                return Check(ecotone_level_nearest((EcotoneLevel*)own, east, north, within, text, &found)) ? new Instance(&found) : null;
        });

        /// <summary>Adds any edit, as a file of them has it. An event says how it went.</summary>
        public void Edit(string edit) => Call(own =>
        {
            fixed (byte* text = Utf8(edit))
                return Check(ecotone_level_edit((EcotoneLevel*)own, text));
        });

        /// <summary>Digs a ball out of the ground.</summary>
        public void Dig(double east, double north, double up, double radius) =>
            Edit(Invariant($"Dig(at: ({east:R}, {north:R}), z: {up:R}, radius: {radius:R})"));

        /// <summary>Removes an instance.</summary>
        public void Remove(Instance it)
        {
            string layer = it.Layer.Replace("\\", "\\\\").Replace("\"", "\\\"");
            Edit(Invariant($"Remove(layer: \"{layer}\", id: {it.Id}, at: ({it.East:R}, {it.North:R}))"));
        }

        /// <summary>Takes the last edit back, if there is one.</summary>
        public void Undo() => Call(own => Check(ecotone_level_undo((EcotoneLevel*)own)));

        /// <summary>The edits, as text for a saved game. It waits for those that are still being applied.</summary>
        public string SavedEdits() => Call(own =>
        {
            byte* text;
            Check(ecotone_level_saved_edits((EcotoneLevel*)own, &text));
            return Text(text);
        });

        /// <inheritdoc/>
        protected override bool ReleaseHandle()
        {
            ecotone_level_free((EcotoneLevel*)handle);
            return true;
        }
    }
}
