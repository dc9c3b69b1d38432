// Stand-ins for as much of UnityEngine as the import script and the package use, with the manual's signatures. They keep what they are given.

using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Web.Script.Serialization;

namespace UnityEngine.Rendering
{
    public enum IndexFormat { UInt16, UInt32 }
    public abstract class RenderPipelineAsset : Object { public virtual Shader defaultShader => null; }
    public static class GraphicsSettings { public static RenderPipelineAsset currentRenderPipeline => null; }
}

namespace UnityEngine.SceneManagement
{
    public struct Scene
    {
        public string name => "Level";
        public string path => "Assets/Level.unity";
        public GameObject[] GetRootGameObjects() => GameObject.All.Where(it => it.transform.parent == null).ToArray();
    }

    public static class SceneManager { public static Scene GetActiveScene() => new Scene(); }
}

namespace UnityEngine
{
    public struct Vector2 { public Vector2(float x, float y) { } }
    public struct Vector4 { public Vector4(float x, float y, float z, float w) { } }

    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
        public static Vector3 zero => new Vector3();
        public static Vector3 operator *(Vector3 a, float by) => new Vector3(a.x * by, a.y * by, a.z * by);
        public static Vector3 operator +(Vector3 a, Vector3 b) => new Vector3(a.x + b.x, a.y + b.y, a.z + b.z);
    }

    public struct Quaternion
    {
        public float y, w;
        public Quaternion(float x, float y, float z, float w) { this.y = y; this.w = w; }
        public static Quaternion operator *(Quaternion a, Quaternion b) => a;
    }

    public struct Color
    {
        public float a;
        public Color(float r, float g, float b) { a = 1; }
        public static Color white => new Color(1, 1, 1);
        public Color gamma => this;
    }

    public struct Color32
    {
        public byte r;
        public byte this[int channel] => r;
        public static implicit operator Color32(Color colour) => new Color32();
    }

    public struct Matrix4x4
    {
        public static Matrix4x4 identity => new Matrix4x4();
        public static Matrix4x4 Translate(Vector3 vector) => identity;
        public static Matrix4x4 operator *(Matrix4x4 a, Matrix4x4 b) => a;
        public float this[int row, int column] { get { return 0; } set { } }
        public Quaternion rotation => new Quaternion();
        public Vector3 lossyScale => Vector3.zero;
        public Vector3 GetPosition() => Vector3.zero;
    }

    public class MonoBehaviour : Component { }
    public class Camera : Component { public static Camera main => null; }
    public class TooltipAttribute : Attribute { public TooltipAttribute(string tooltip) { } }
    public static class Application { public static string streamingAssetsPath => ""; }
    public static class Physics { public static void SyncTransforms() { } }
    public static class Graphics { public static void DrawMeshInstanced(Mesh mesh, int submeshIndex, Material material, Matrix4x4[] matrices) { } }
    public static class Mathf { public static float Atan2(float y, float x) => (float)Math.Atan2(y, x); }
    public static class ColorUtility { public static bool TryParseHtmlString(string text, out Color colour) { colour = Color.white; return true; } }

    public static class Debug
    {
        public static void LogWarning(object message) => Console.WriteLine(message);
        public static void LogError(object message) => Console.WriteLine(message);
        public static void LogException(Exception error) => Console.WriteLine(error);
    }

    public static class JsonUtility
    {
        static readonly JavaScriptSerializer Json = new JavaScriptSerializer { MaxJsonLength = int.MaxValue };
        public static T FromJson<T>(string text) => Json.Deserialize<T>(text);
        public static string ToJson(object value) => Json.Serialize(value);
    }

    public class Object
    {
        public virtual string name { get; set; }

        public static void Destroy(Object obj) => DestroyImmediate(obj);
        public static T Instantiate<T>(T original, Transform parent) where T : Object => original;

        public static void DestroyImmediate(Object target)
        {
            var gone = target as GameObject;
            if (gone == null)
                return;
            gone.transform.Cast<Transform>().ToList().ForEach(child => DestroyImmediate(child.gameObject));
            gone.transform.SetParent(null, false);
            GameObject.All.Remove(gone);
        }
    }

    public class GameObject : Object
    {
        internal static readonly HashSet<GameObject> All = new HashSet<GameObject>();
        internal readonly List<Component> components = new List<Component>();
        public GameObject(string name) { this.name = name; transform = AddComponent<Transform>(); All.Add(this); }
        public Transform transform { get; }
        public bool isStatic { get; set; }
        public T AddComponent<T>() where T : Component => (T)AddComponent(typeof(T));
        public T GetComponent<T>() => components.OfType<T>().FirstOrDefault();
        public T GetComponentInChildren<T>(bool includeInactive) => GetComponentsInChildren<T>(includeInactive).FirstOrDefault();

        public T[] GetComponentsInChildren<T>(bool includeInactive) =>
            components.OfType<T>().Concat(transform.Cast<Transform>().SelectMany(child => child.GetComponentsInChildren<T>(includeInactive))).ToArray();

        public Component AddComponent(Type type)
        {
            components.Add((Component)Activator.CreateInstance(type));
            components.Last().gameObject = this;
            return components.Last();
        }
    }

    public class Component : Object
    {
        public GameObject gameObject { get; internal set; }
        public Transform transform => gameObject.transform;
        public override string name { get { return gameObject.name; } set { gameObject.name = value; } }
        public T GetComponent<T>() => gameObject.GetComponent<T>();
        public T[] GetComponents<T>() => gameObject.components.OfType<T>().ToArray();
        public T[] GetComponentsInChildren<T>(bool includeInactive) => gameObject.GetComponentsInChildren<T>(includeInactive);
    }

    // Nothing that has children is turned or scaled, so positions add up.
    public class Transform : Component, IEnumerable
    {
        readonly List<Transform> children = new List<Transform>();
        public Transform parent { get; private set; }
        public Vector3 localPosition { get; set; }
        public Vector3 localScale { get; set; }
        public Quaternion localRotation { get; set; }
        public Transform root => parent == null ? this : parent.root;
        public Matrix4x4 localToWorldMatrix => Matrix4x4.identity;

        public Vector3 position
        {
            get { return parent == null ? localPosition : parent.position + localPosition; }
            set { localPosition += value + position * -1; }
        }

        public Transform Find(string n) => children.FirstOrDefault(child => child.name == n);
        public IEnumerator GetEnumerator() => children.GetEnumerator();

        public void SetParent(Transform parent, bool worldPositionStays)
        {
            if (worldPositionStays)
                localPosition = position + parent.position * -1;
            this.parent?.children.Remove(this);
            this.parent = parent;
            parent?.children.Add(this);
        }
    }

    public enum TextureFormat { RGBA32 }
    public enum TextureWrapMode { Clamp }
    public class Texture : Object { public int width { get; set; } public int height { get; set; } }

    public class Texture2D : Texture
    {
        public Texture2D(int width, int height) { }
        public Texture2D(int width, int height, TextureFormat textureFormat, bool mipChain, bool linear) { }
        public void SetPixels(Color[] colors) { }
        public void Apply() { }
        public Color32[] GetPixels32() => new Color32[width * height];
    }

    // It reads a PNG's size, and leaves its pixels black.
    public static class ImageConversion
    {
        public static bool LoadImage(this Texture2D tex, byte[] data)
        {
            tex.width = data[18] << 8 | data[19];
            tex.height = data[22] << 8 | data[23];
            return true;
        }
    }

    public class Shader : Object { public static Shader Find(string name) => new Shader(); }

    public class Material : Object
    {
        public Material(Shader shader) { }
        public Material(Material source) { }
        public Color color { get; set; }
        public Texture mainTexture { get; set; }
        public bool enableInstancing { get; set; }
        public bool HasProperty(string name) => true;
        public void SetFloat(string name, float value) { }
        public void SetVector(string name, Vector4 value) { }
        public void SetTexture(string name, Texture value) { mainTexture = value; }
    }

    public class Mesh : Object
    {
        readonly Dictionary<int, int[]> submeshes = new Dictionary<int, int[]>();
        public Rendering.IndexFormat indexFormat { get; set; }
        public int subMeshCount { get; set; }
        public Vector3[] vertices { get; set; }
        public Vector3[] normals { get; set; }
        public void SetTriangles(int[] triangles, int submesh) { submeshes[submesh] = triangles; }
        public int[] GetTriangles(int submesh) => submeshes[submesh];
    }

    public class MeshFilter : Component { public Mesh sharedMesh { get; set; } }
    public class Renderer : Component { public bool enabled { get; set; } public Material[] sharedMaterials { get; set; } = new Material[0]; }
    public class MeshRenderer : Renderer { }
    public struct LOD { public Renderer[] renderers; public LOD(float screenRelativeTransitionHeight, Renderer[] renderers) { this.renderers = renderers; } }
    public class LODGroup : Component { public void SetLODs(LOD[] lods) { } public LOD[] GetLODs() => new LOD[1]; }
    public class Collider : Component { public bool enabled { get; set; } }
    public class MeshCollider : Collider { public Mesh sharedMesh { get; set; } }
    public class TerrainCollider : Collider { public TerrainData terrainData { get; set; } }
    public class BoxCollider : Collider { public Vector3 size { get; set; } public Vector3 center { get; set; } }
    public class CapsuleCollider : Collider { public float radius { get; set; } public float height { get; set; } public Vector3 center { get; set; } }

    public class LineRenderer : Renderer
    {
        public bool useWorldSpace { get; set; }
        public bool loop { get; set; }
        public int positionCount { get; set; }
        public float widthMultiplier { get; set; }
        public void SetPositions(Vector3[] positions) { }
    }

    public enum DetailScatterMode { InstanceCountMode }
    public enum DetailRenderMode { VertexLit }
    public class TreePrototype { public GameObject prefab { get; set; } }
    public class TerrainLayer : Object { public Texture2D diffuseTexture, normalMapTexture; public Vector2 tileSize; }
    public struct TreeInstance { public Vector3 position; public float widthScale, heightScale, rotation; public Color32 color, lightmapColor; public int prototypeIndex; }

    public class DetailPrototype
    {
        public GameObject prototype;
        public float minWidth, maxWidth, minHeight, maxHeight, positionJitter, alignToGround;
        public int noiseSeed;
        public bool usePrototypeMesh, useInstancing, useDensityScaling;
        public Color healthyColor, dryColor;
        public DetailRenderMode renderMode;
    }

    public class TerrainData : Object
    {
        float[,] heights;
        public int heightmapResolution { get; set; }
        public int alphamapResolution { get; set; }
        public Vector3 size { get; set; }
        public TerrainLayer[] terrainLayers { get; set; }
        public DetailPrototype[] detailPrototypes { get; set; }
        public TreePrototype[] treePrototypes { get; set; }
        public TreeInstance[] treeInstances { get; private set; }
        public float GetHeight(int x, int y) => heights[y, x] * size.y;
        public void SetHeights(int xBase, int yBase, float[,] heights) { this.heights = heights; }
        public void SetHoles(int xBase, int yBase, bool[,] holes) { }
        public void SetAlphamaps(int x, int y, float[,,] map) { }
        public void SetDetailScatterMode(DetailScatterMode scatterMode) { }
        public void SetDetailResolution(int detailResolution, int resolutionPerPatch) { }
        public void SetDetailLayer(int xBase, int yBase, int layer, int[,] details) { }
        public void SetTreeInstances(TreeInstance[] instances, bool snapToHeightmap) { treeInstances = instances; }
    }

    public class Terrain : Component
    {
        public TerrainData terrainData { get; set; }
        public Material materialTemplate { get; set; } = new Material(Shader.Find(""));
        public bool allowAutoConnect { get; set; }
        public static GameObject CreateTerrainGameObject(TerrainData assignTerrain) => new GameObject("Terrain").AddComponent<Terrain>().gameObject;
    }
}
