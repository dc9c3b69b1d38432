// The export's JSON: ecotone.json, splines.json, and as much of glTF as its own GLB files use.
public partial class EcotoneImport
{
    [Serializable]
    public class Index
    {
        public string format;
        public int version;
        public int cells;
        public float[] size;
        public Paint[] paints;
        public Kind[] kinds;
        public Tile[] tiles;
        public MeshFile[] meshes;
        public Mask[] masks;
        public string splines;
    }

    [Serializable]
    public class Paint
    {
        public string name;
        public string colour;
        public string albedo;
        public string normal;
        public float size;
    }

    [Serializable]
    public class Kind
    {
        public string name;
        public string route;
        public string prefab;
        public float[] scales;
        public bool tilts;
        public int seed;
        public Solid collider;
        public Submesh[] parts;
    }

    [Serializable]
    public class Solid
    {
        public string shape;
        public float[] size;
    }

    [Serializable]
    public class Submesh
    {
        public string colour;
        public float[] points;
        public float[] normals;
    }

    [Serializable]
    public class Tile
    {
        public string name;
        public float[] position;
        public int[] paints;
        public int[] details;
        public bool holes;
    }

    [Serializable]
    public class MeshFile
    {
        public string name;
        public string file;
        public bool solid;
    }

    [Serializable]
    public class Mask
    {
        public string name;
        public string file;
        public float[] range;
        public float[] area;
    }

    [Serializable]
    public class Routes
    {
        public Route[] splines;
    }

    [Serializable]
    public class Route
    {
        public string layer;
        public string kind;
        public string id;
        public bool closed;
        public float[] points;
        public float[] widths;
    }

    [Serializable]
    public class Glb
    {
        public GlbNode[] nodes;
        public GlbMesh[] meshes;
        public GlbMaterial[] materials;
        public GlbAccessor[] accessors;
        public GlbView[] bufferViews;
    }

    [Serializable]
    public class GlbNode
    {
        public string name;
        public int mesh;
        public int[] children;
        public float[] translation;
    }

    [Serializable]
    public class GlbMesh
    {
        public GlbPrimitive[] primitives;
    }

    [Serializable]
    public class GlbPrimitive
    {
        public GlbAttributes attributes;
        public int indices;
        public int material;
    }

    [Serializable]
    public class GlbAttributes
    {
        public int POSITION;
        public int NORMAL;
        public int COLOR_0;
    }

    [Serializable]
    public class GlbMaterial
    {
        public string name;
        public GlbSurface pbrMetallicRoughness;
    }

    [Serializable]
    public class GlbSurface
    {
        public float[] baseColorFactor;
        public float roughnessFactor;
    }

    [Serializable]
    public class GlbAccessor
    {
        public int bufferView;
    }

    [Serializable]
    public class GlbView
    {
        public long byteOffset;
        public int byteLength;
    }

    static Vector3 Vector(float[] numbers, int first)
    {
        return new Vector3(numbers[first], numbers[first + 1], numbers[first + 2]);
    }

    static IEnumerable<Vector3> Vectors(float[] numbers)
    {
        return Enumerable.Range(0, numbers.Length / 3).Select(at => Vector(numbers, 3 * at));
    }

    static Color Colour(string text)
    {
        Color colour;
        ColorUtility.TryParseHtmlString(text, out colour);
        return colour;
    }

    static bool IsEmpty(Array list)
    {
        return list == null || list.Length == 0;
    }
}
