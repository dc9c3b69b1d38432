using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using UnityEngine.Rendering;
using Object = UnityEngine.Object;

namespace Ecotone
{
    // The layers, meshes and materials of one world: the user's own, or stand-ins.
    sealed class Art : IDisposable
    {
        // A mesh's parts, each with its material and its place in its model.
        internal struct Piece
        {
            internal Mesh mesh;
            internal int submesh;
            internal Material material;
            internal Matrix4x4 place;
        }

        internal readonly TerrainLayer[] layers;
        internal readonly Material[] skirts;
        internal readonly Material water, solids;
        // For each kind: the user's prefab or null, and what draws it from near and from far.
        internal readonly GameObject[] prefabs;
        internal readonly Piece[][] near, far;
        readonly List<Object> owned = new List<Object>();

        internal Art(EcotoneWorld world)
        {
            Level level = world.Level;
            layers = level.Paints.Select(paint => world.layers.FirstOrDefault(it => it.paint == paint.Name && it.layer != null).layer ?? Plain(paint)).ToArray();
            skirts = level.Paints.Select(paint => MakeMaterial(Colour(paint))).ToArray();
            water = world.waterMaterial != null ? world.waterMaterial : MakeMaterial(new Color(0.2f, 0.45f, 0.6f));
            solids = MakeMaterial(new Color(0.5f, 0.46f, 0.4f));
            Func<string, GameObject> named = name => world.prefabs.FirstOrDefault(it => it.kind == name && it.prefab != null).prefab;
            prefabs = level.Kinds.Select(kind => named(kind.Name + "/" + kind.Variant) ?? named(kind.Name)).ToArray();
            near = level.Kinds.Select((kind, at) => prefabs[at] != null ? Pieces(prefabs[at], true) : StandIn(kind.Fine)).ToArray();
            far = level.Kinds.Select((kind, at) => prefabs[at] != null ? Pieces(prefabs[at], false) : StandIn(kind.Coarse)).ToArray();
        }

        public void Dispose()
        {
            owned.ForEach(it => Object.Destroy(it));
            owned.Clear();
        }

        internal static Vector3 Vector(float[] numbers, int first) => new Vector3(numbers[first], numbers[first + 1], numbers[first + 2]);

        internal static Mesh MakeMesh(Surface surface, IEnumerable<int> indices)
        {
            var mesh = new Mesh { indexFormat = IndexFormat.UInt32 };
            mesh.vertices = Enumerable.Range(0, surface.Positions.Length / 3).Select(at => Vector(surface.Positions, 3 * at)).ToArray();
            mesh.normals = Enumerable.Range(0, surface.Normals.Length / 3).Select(at => Vector(surface.Normals, 3 * at)).ToArray();
            mesh.SetTriangles(indices.ToArray(), 0);
            return mesh;
        }

        static Color Colour(Paint paint) => new Color(paint.Colour[0] / 255f, paint.Colour[1] / 255f, paint.Colour[2] / 255f);

        T Own<T>(T made) where T : Object
        {
            owned.Add(made);
            return made;
        }

        Material MakeMaterial(Color colour)
        {
            RenderPipelineAsset pipeline = GraphicsSettings.currentRenderPipeline;
            var material = new Material(pipeline != null ? pipeline.defaultShader : Shader.Find("Standard")) { color = colour, enableInstancing = true };
            material.SetFloat(pipeline != null ? "_Smoothness" : "_Glossiness", 0);
            return Own(material);
        }

        TerrainLayer Plain(Paint paint)
        {
            // A terrain takes its smoothness from the alpha.
            Color colour = Colour(paint);
            colour.a = 0;
            Texture2D texture = Own(new Texture2D(4, 4));
            texture.SetPixels(Enumerable.Repeat(colour, 16).ToArray());
            texture.Apply();
            return Own(new TerrainLayer { diffuseTexture = texture });
        }

        // Unity's usual shaders pass over the colours of vertices, so it takes their mean.
        Piece[] StandIn(Surface surface)
        {
            Func<int, float> mean = channel => surface.Colours.Where((_, at) => at % 4 == channel).Average();
            Material material = MakeMaterial(new Color(mean(0), mean(1), mean(2)));
            return new[] { new Piece { mesh = Own(MakeMesh(surface, surface.Indices)), material = material, place = Matrix4x4.identity } };
        }

        // Of a prefab with LODs, its first or its last.
        Piece[] Pieces(GameObject prefab, bool isNear)
        {
            LODGroup group = prefab.GetComponentInChildren<LODGroup>(true);
            Renderer[] renderers = group == null ? prefab.GetComponentsInChildren<Renderer>(true) : (isNear ? group.GetLODs().First() : group.GetLODs().Last()).renderers;
            return renderers.Where(it => it != null && it.GetComponent<MeshFilter>() != null).SelectMany(renderer => renderer.sharedMaterials.Select((material, submesh) => new Piece
            {
                mesh = renderer.GetComponent<MeshFilter>().sharedMesh,
                submesh = submesh,
                material = Own(new Material(material) { enableInstancing = true }),
                place = renderer.transform.localToWorldMatrix,
            })).ToArray();
        }
    }
}
