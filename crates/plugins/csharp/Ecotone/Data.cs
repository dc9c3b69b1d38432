// What a level gives, copied into managed memory, so that it can be kept.

using Ecotone.Native;
using static Ecotone.Interop;

namespace Ecotone
{
    /// <summary>What x, y and z mean in meshes, matrices, positions and normals.</summary>
    public enum Axes : uint
    {
        /// <summary>East, north and up, with front faces counter-clockwise.</summary>
        World = NativeMethods.ECOTONE_AXES_WORLD,
        /// <summary>East, up and south, with front faces counter-clockwise.</summary>
        Gltf = NativeMethods.ECOTONE_AXES_GLTF,
        /// <summary>East, up and south, with front faces clockwise.</summary>
        Godot = NativeMethods.ECOTONE_AXES_GODOT,
        /// <summary>East, up and north, with front faces clockwise.</summary>
        Unity = NativeMethods.ECOTONE_AXES_UNITY,
    }

    /// <summary>What an event is. The C header says what each asks of a game.</summary>
    public enum EventKind { Loaded, Shift, Hide, Show, Edited, Undone, Failed }

    /// <summary>What an instance collides as.</summary>
    public enum Solid { None, Cylinder, Box }

    /// <summary>Names a tile for as long as it is shown. The nearest ring is 0.</summary>
    public struct TileKey
    {
        public long Ring, Column, Row;
    }

    /// <summary>What a game should do, or know.</summary>
    public sealed unsafe class Event
    {
        public readonly EventKind Kind;
        /// <summary>For Shift: add this to the position of everything in the scene.</summary>
        public readonly float[] Shift;
        /// <summary>For Hide and Show.</summary>
        public readonly TileKey Key;
        /// <summary>For Show.</summary>
        public readonly Tile Tile;
        /// <summary>The edit, or why something failed.</summary>
        public readonly string Message;

        internal Event(EcotoneEvent* own)
        {
            Kind = (EventKind)own->kind;
            Shift = Copy<float>(own->shift, 3);
            Key = new TileKey { Ring = own->key.ring, Column = own->key.column, Row = own->key.row };
            Tile = own->tile == null ? null : new Tile(own->tile);
            Message = Text(own->text);
        }
    }

    /// <summary>Triangles, with three floats to a position and a normal, and four to a colour.</summary>
    public sealed unsafe class Surface
    {
        public readonly float[] Positions, Normals, Colours;
        public readonly int[] Indices;

        internal Surface(EcotoneMesh own)
        {
            Positions = Copy<float>(own.positions, 3 * (long)own.vertex_count);
            Normals = Copy<float>(own.normals, 3 * (long)own.vertex_count);
            Colours = Copy<float>(own.colours, 4 * (long)own.vertex_count);
            Indices = Copy<int>(own.indices, (long)own.index_count);
        }
    }

    /// <summary>A square of the world. Its samples come a row at a time, along the two level axes, from its position.</summary>
    public sealed unsafe class Tile
    {
        public readonly float[] Position;
        public readonly double Step;
        public readonly int Columns, Rows;
        /// <summary>NaN in a hole.</summary>
        public readonly float[] Heights;
        /// <summary>The ground's first vertices are the samples, and the rest its skirt. The solids are caves and bridges.</summary>
        public readonly Surface Ground, Water, Solids;
        /// <summary>Places among the level's paints.</summary>
        public readonly int[] Paints;
        /// <summary>For each four of those, four bytes for each sample.</summary>
        public readonly byte[][] Splats;
        public readonly Batch[] Batches;

        internal Tile(EcotoneTile* own)
        {
            Position = Copy<float>(own->position, 3);
            Step = own->step;
            Columns = (int)own->columns;
            Rows = (int)own->rows;
            Heights = Copy<float>(own->heights, Columns * Rows);
            Ground = new Surface(own->ground);
            Water = new Surface(own->water);
            Solids = new Surface(own->solids);
            Paints = Each(own->paint_count, at => (int)own->paints[at]);
            Splats = Each((System.UIntPtr)((Paints.Length + 3) / 4), at => Copy<byte>(own->splats[at], 4 * Heights.Length));
            Batches = Each(own->batch_count, at => new Batch(own->batches + at));
        }
    }

    /// <summary>The instances of one kind in a tile.</summary>
    public sealed unsafe class Batch
    {
        /// <summary>Its place among the level's kinds.</summary>
        public readonly int Kind;
        public readonly ulong[] Ids;
        /// <summary>Twelve floats for each: the three rows of its matrix, from the tile's position.</summary>
        public readonly float[] Matrices;
        public readonly Solid Solid;
        /// <summary>The collider's metres along x, across that, and up.</summary>
        public readonly float[] Size;

        internal Batch(EcotoneBatch* own)
        {
            Kind = (int)own->kind;
            Ids = Copy<ulong>(own->ids, (long)own->count);
            Matrices = Copy<float>(own->matrices, 12 * (long)own->count);
            Solid = (Solid)own->solid;
            Size = Copy<float>(own->size, 3);
        }
    }

    /// <summary>One kind of instance, with its stand-ins from near and from far.</summary>
    public sealed unsafe class Kind
    {
        public readonly string Layer, Name, Variant;
        public readonly float Width;
        public readonly Surface Fine, Coarse;

        internal Kind(EcotoneKind* own)
        {
            Layer = Text(own->layer);
            Name = Text(own->name);
            Variant = Text(own->variant);
            Width = own->width;
            Fine = new Surface(own->fine);
            Coarse = new Surface(own->coarse);
        }
    }

    /// <summary>One of the ground's paints, with its red, green and blue.</summary>
    public sealed unsafe class Paint
    {
        public readonly string Name;
        public readonly byte[] Colour;

        internal Paint(EcotonePaint* own)
        {
            Name = Text(own->name);
            Colour = Copy<byte>(own->colour, 3);
        }
    }

    /// <summary>The ground at a spot. It is exact on the nearest tiles, and coarser on others.</summary>
    public sealed unsafe class Ground
    {
        public readonly float Height, Water;
        public readonly float[] Normal;
        public readonly string Biome;
        public readonly bool IsExact;

        internal Ground(EcotoneGround* own)
        {
            Height = own->height;
            Water = own->water;
            Normal = Copy<float>(own->normal, 3);
            Biome = Text(own->biome);
            IsExact = own->is_exact;
        }
    }

    /// <summary>An instance, in the world's own metres.</summary>
    public sealed unsafe class Instance
    {
        public readonly ulong Id;
        public readonly string Layer, Kind, Name;
        public readonly double East, North, Up, Distance;

        internal Instance(EcotoneInstance* own)
        {
            Id = own->id;
            Layer = Text(own->layer);
            Kind = Text(own->kind);
            Name = Text(own->name);
            East = own->position[0];
            North = own->position[1];
            Up = own->position[2];
            Distance = own->distance;
        }
    }
}
