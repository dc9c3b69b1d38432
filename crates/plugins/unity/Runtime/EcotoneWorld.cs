using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEngine;

namespace Ecotone
{
    /// <summary>Streams a pipeline's world as terrains around some foci. Keep its object at the origin, unturned.</summary>
    public sealed class EcotoneWorld : MonoBehaviour
    {
        [Serializable]
        public struct KindPrefab
        {
            [Tooltip("A kind, or kind/variant.")]
            public string kind;
            public GameObject prefab;
        }

        [Serializable]
        public struct PaintLayer
        {
            public string paint;
            public TerrainLayer layer;
        }

        [Tooltip("The pipeline's path within StreamingAssets.")]
        public string pipeline = "endless.ron";
        [Tooltip("In place of the pipeline's own.")]
        public string seed = "";
        [Tooltip("What the world is made around. With none, it is the main camera.")]
        public Transform[] foci = new Transform[0];
        [Tooltip("The metres out to which there is ground.")]
        public float view = 3000;
        [Tooltip("The metres out to which there are instances.")]
        public float things = 700;
        [Tooltip("The scene moves back whenever the first focus is this far from the origin. With 0 it never does.")]
        public float drift = 2048;
        public KindPrefab[] prefabs = new KindPrefab[0];
        public PaintLayer[] layers = new PaintLayer[0];
        public Material waterMaterial;

        /// <summary>For queries and edits, in the world's own metres. It is null while this is disabled.</summary>
        public Level Level { get; private set; }
        /// <summary>Each of the level's events, once it has been acted on. After a Shift, move what you have besides the foci.</summary>
        public event Action<Event> Happened;

        readonly Dictionary<TileKey, TerrainTile> tiles = new Dictionary<TileKey, TerrainTile>();
        Art art;
        // What lasts while it is disabled.
        string savedEdits;
        double originEast, originNorth;

        /// <summary>A point's metres east in the world.</summary>
        public double East(Vector3 point) => Level.OriginEast + point.x;
        /// <summary>Its metres north.</summary>
        public double North(Vector3 point) => Level.OriginNorth + point.z;
        /// <summary>The ground under a point, or null. A player can stand there once it is exact.</summary>
        public Ground Ground(Vector3 point) => Level?.Ground(East(point), North(point));

        /// <summary>Puts what Level.SavedEdits gave in place of the present edits. The world loads anew.</summary>
        public void LoadEdits(string edits)
        {
            savedEdits = edits;
            if (Level != null)
                using (Recipe recipe = MakeRecipe())
                    Level.Reload(recipe);
        }

        Recipe MakeRecipe()
        {
            var recipe = new Recipe(Path.Combine(Application.streamingAssetsPath, pipeline));
            if (seed != "")
                recipe.SetSeed(seed);
            if (savedEdits != null)
                recipe.SetEdits(savedEdits);
            return recipe;
        }

        void OnEnable()
        {
            var settings = new Settings { Axes = Axes.Unity, View = view, Things = things, Drift = drift, OriginEast = originEast, OriginNorth = originNorth };
            using (Recipe recipe = MakeRecipe())
                Level = new Level(recipe, settings);
        }

        void OnDisable()
        {
            if (Level == null)
                return;
            savedEdits = Level.SavedEdits();
            originEast = Level.OriginEast;
            originNorth = Level.OriginNorth;
            Level.Dispose();
            Level = null;
            foreach (TerrainTile tile in tiles.Values)
                tile.Dispose();
            tiles.Clear();
            art?.Dispose();
        }

        void Update()
        {
            if (Level == null)
                return;
            Transform[] followed = foci.Length > 0 || Camera.main == null ? foci.Where(it => it != null).ToArray() : new[] { Camera.main.transform };
            foreach (Event happened in Level.Update(followed.SelectMany(it => new[] { East(it.position), North(it.position) }).ToArray()))
            {
                Take(happened, followed);
                Happened?.Invoke(happened);
            }
            foreach (TerrainTile tile in tiles.Values)
                tile.Draw();
        }

        void Take(Event happened, Transform[] followed)
        {
            switch (happened.Kind)
            {
                case EventKind.Loaded:
                    art?.Dispose();
                    art = new Art(this);
                    break;
                case EventKind.Shift:
                    Vector3 by = Art.Vector(happened.Shift, 0);
                    foreach (Transform root in followed.Select(it => it.root).Distinct().Where(it => it != transform.root))
                        root.position += by;
                    foreach (TerrainTile tile in tiles.Values)
                        tile.Move(by);
                    // A character controller would otherwise put its object back.
                    Physics.SyncTransforms();
                    break;
                case EventKind.Hide:
                    tiles[happened.Key].Dispose();
                    tiles.Remove(happened.Key);
                    break;
                case EventKind.Show:
                    tiles[happened.Key] = new TerrainTile(happened.Tile, happened.Key.Ring == 0, art, transform);
                    break;
                case EventKind.Failed:
                    Debug.LogError("Ecotone: " + happened.Message);
                    break;
            }
        }
    }
}
