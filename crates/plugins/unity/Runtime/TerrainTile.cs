using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using Object = UnityEngine.Object;

namespace Ecotone
{
    // One tile in the scene: a terrain with its skirt, water, caves, bridges and instances.
    sealed class TerrainTile : IDisposable
    {
        // A terrain's cells along a side. A smaller tile is padded with holes.
        const int Cells = 64;
        // The most instances in one call.
        const int MostDrawn = 1023;

        readonly Transform root;
        readonly List<Object> owned = new List<Object>();
        readonly List<KeyValuePair<Art.Piece, Matrix4x4[]>> drawn = new List<KeyValuePair<Art.Piece, Matrix4x4[]>>();

        internal TerrainTile(Tile tile, bool isNearest, Art art, Transform parent)
        {
            root = Child(parent, "Tile");
            root.position = Art.Vector(tile.Position, 0);
            AddTerrain(tile, isNearest, art);
            int[] ground = tile.Ground.Indices;
            IEnumerable<int> skirt = ground.Where((_, at) => Enumerable.Range(at - at % 3, 3).Any(corner => ground[corner] >= tile.Heights.Length));
            AddMesh("Skirt", tile.Ground, skirt, art.skirts[tile.Paints[0]], false);
            AddMesh("Water", tile.Water, tile.Water.Indices, art.water, false);
            AddMesh("Caves and bridges", tile.Solids, tile.Solids.Indices, art.solids, isNearest);
            foreach (Batch batch in tile.Batches)
                AddBatch(batch, isNearest, art);
        }

        public void Dispose()
        {
            if (root != null)
                Object.Destroy(root.gameObject);
            owned.ForEach(it => Object.Destroy(it));
        }

        internal void Move(Vector3 by)
        {
            root.position += by;
            Matrix4x4 shift = Matrix4x4.Translate(by);
            foreach (Matrix4x4[] matrices in drawn.Select(pair => pair.Value))
                for (int at = 0; at < matrices.Length; at++)
                    matrices[at] = shift * matrices[at];
        }

        internal void Draw()
        {
            foreach (var pair in drawn)
                Graphics.DrawMeshInstanced(pair.Key.mesh, pair.Key.submesh, pair.Key.material, pair.Value);
        }

        static Transform Child(Transform parent, string name)
        {
            Transform child = new GameObject(name).transform;
            child.SetParent(parent, false);
            return child;
        }

        void AddTerrain(Tile tile, bool isNearest, Art art)
        {
            Func<int, int, int> sample = (x, z) => Math.Min(z, tile.Rows - 1) * tile.Columns + Math.Min(x, tile.Columns - 1);
            // The mesh has a height in a hole too.
            float[] all = Enumerable.Range(0, tile.Heights.Length).Select(at => tile.Ground.Positions[3 * at + 1]).ToArray();
            float low = all.Min(), range = all.Max() - low + 1;
            var heights = new float[Cells + 1, Cells + 1];
            var solid = new bool[Cells, Cells];
            var shares = new float[Cells, Cells, tile.Paints.Length];
            for (int z = 0; z <= Cells; z++)
                for (int x = 0; x <= Cells; x++)
                {
                    heights[z, x] = (all[sample(x, z)] - low) / range;
                    if (x == Cells || z == Cells)
                        continue;
                    float corners = tile.Heights[sample(x, z)] + tile.Heights[sample(x + 1, z)] + tile.Heights[sample(x, z + 1)] + tile.Heights[sample(x + 1, z + 1)];
                    solid[z, x] = x + 1 < tile.Columns && z + 1 < tile.Rows && !float.IsNaN(corners);
                    // The first and the last texel lie on the terrain's edges.
                    int nearest = sample(x + 2 * x / Cells, z + 2 * z / Cells);
                    for (int layer = 0; layer < tile.Paints.Length; layer++)
                        shares[z, x, layer] = tile.Splats[layer / 4][4 * nearest + layer % 4] / 255f;
                }
            // Setting the resolution changes the size, so it goes first.
            var data = new TerrainData { heightmapResolution = Cells + 1, alphamapResolution = Cells };
            owned.Add(data);
            data.size = new Vector3(Cells * (float)tile.Step, range, Cells * (float)tile.Step);
            data.SetHeights(0, 0, heights);
            data.SetHoles(0, 0, solid);
            data.terrainLayers = tile.Paints.Select(paint => art.layers[paint]).ToArray();
            data.SetAlphamaps(0, 0, shares);
            GameObject terrain = Terrain.CreateTerrainGameObject(data);
            terrain.isStatic = false;
            terrain.transform.SetParent(root, false);
            terrain.transform.localPosition = new Vector3(0, low, 0);
            terrain.GetComponent<TerrainCollider>().enabled = isNearest;
        }

        void AddMesh(string name, Surface surface, IEnumerable<int> indices, Material material, bool collides)
        {
            if (surface.Indices.Length == 0)
                return;
            Mesh mesh = Art.MakeMesh(surface, indices);
            owned.Add(mesh);
            GameObject holder = Child(root, name).gameObject;
            holder.AddComponent<MeshFilter>().sharedMesh = mesh;
            holder.AddComponent<MeshRenderer>().sharedMaterials = new[] { material };
            if (collides)
                holder.AddComponent<MeshCollider>().sharedMesh = mesh;
        }

        // Only what a player can bump into is an object. The rest is drawn with no object at all.
        void AddBatch(Batch batch, bool isNearest, Art art)
        {
            Matrix4x4[] poses = Enumerable.Range(0, batch.Ids.Length).Select(at => Pose(batch.Matrices, 12 * at)).ToArray();
            GameObject prefab = batch.Solid != Solid.None ? art.prefabs[batch.Kind] : null;
            for (int at = 0; at < poses.Length && batch.Solid != Solid.None; at++)
                AddObject(batch, batch.Ids[at], poses[at], prefab);
            if (prefab != null)
                return;
            Matrix4x4 corner = Matrix4x4.Translate(root.position);
            foreach (Art.Piece piece in (isNearest && batch.Solid != Solid.None ? art.near : art.far)[batch.Kind])
                for (int first = 0; first < poses.Length; first += MostDrawn)
                    drawn.Add(new KeyValuePair<Art.Piece, Matrix4x4[]>(piece, poses.Skip(first).Take(MostDrawn).Select(pose => corner * pose * piece.place).ToArray()));
        }

        static Matrix4x4 Pose(float[] rows, int first)
        {
            Matrix4x4 pose = Matrix4x4.identity;
            for (int at = 0; at < 12; at++)
                pose[at / 4, at % 4] = rows[first + at];
            return pose;
        }

        void AddObject(Batch batch, ulong id, Matrix4x4 pose, GameObject prefab)
        {
            Transform holder = Child(root, id.ToString());
            holder.localPosition = pose.GetPosition();
            holder.localRotation = pose.rotation;
            holder.localScale = pose.lossyScale;
            if (prefab != null && Object.Instantiate(prefab, holder).GetComponentInChildren<Collider>(true) != null)
                return;
            float[] size = batch.Size;
            if (batch.Solid == Solid.Box)
            {
                BoxCollider box = holder.gameObject.AddComponent<BoxCollider>();
                box.size = new Vector3(size[0], size[2], size[1]);
                box.center = new Vector3(0, size[2] / 2, 0);
                return;
            }
            // Unity has no cylinder, so it is a capsule whose lower end is in the ground.
            CapsuleCollider capsule = holder.gameObject.AddComponent<CapsuleCollider>();
            capsule.radius = size[0] / 2;
            capsule.height = Math.Max(size[2] + size[0] / 2, size[0]);
            capsule.center = new Vector3(0, size[2] - capsule.height / 2, 0);
        }
    }
}
