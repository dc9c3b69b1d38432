// Terrain layers, prefabs, materials and masks: the user's own, or stand-ins. Of a stand-in, an import renews only what
// the user has not replaced.
public partial class EcotoneImport
{
    const string StandIn = "Stand-in ";

    TerrainLayer[] layers;
    GameObject[] prefabs;

    // One of the user's assets, if the pipeline names one that is there.
    static T Art<T>(string path, string user) where T : Object
    {
        T art = path == "" ? null : AssetDatabase.LoadAssetAtPath<T>(path);
        if (path != "" && art == null)
            Debug.LogWarning("Ecotone: there is no " + typeof(T).Name + " at " + path + ", so " + user + " has a stand-in.");
        return art;
    }

    T FindOrCreate<T>(string name, Func<T> make) where T : Object
    {
        T found = AssetDatabase.LoadAssetAtPath<T>(Shared + "/" + name);
        return found != null ? found : Create(make(), Shared + "/" + name);
    }

    TerrainLayer FindLayer(Paint paint)
    {
        bool isLayer = paint.albedo.EndsWith(".terrainlayer", StringComparison.OrdinalIgnoreCase);
        TerrainLayer named = isLayer ? Art<TerrainLayer>(paint.albedo, paint.name) : null;
        if (named != null)
            return named;
        Texture2D albedo = isLayer ? null : Art<Texture2D>(paint.albedo, paint.name);
        Texture2D normal = Art<Texture2D>(paint.normal, paint.name);
        Texture2D plain = FindOrCreate(paint.name + " texture.asset", () => new Texture2D(4, 4));
        TerrainLayer layer = FindOrCreate(paint.name + ".terrainlayer", () => new TerrainLayer { diffuseTexture = plain });
        changes.Add(() =>
        {
            // A terrain takes its smoothness from the alpha.
            Color colour = Colour(paint.colour);
            colour.a = 0;
            plain.SetPixels(Enumerable.Repeat(colour, 16).ToArray());
            plain.Apply();
            if (albedo != null)
            {
                layer.diffuseTexture = albedo;
                layer.tileSize = new Vector2(paint.size, paint.size);
            }
            if (normal != null)
                layer.normalMapTexture = normal;
            EditorUtility.SetDirty(plain);
            EditorUtility.SetDirty(layer);
        });
        return layer;
    }

    GameObject FindPrefab(Kind kind)
    {
        GameObject named = Art<GameObject>(kind.prefab, kind.name);
        if (named != null && (kind.collider.shape == "none" || named.GetComponentInChildren<Collider>(true) != null))
            return named;
        if (named != null)
        {
            // A variant follows the user's prefab, and leaves that as it is.
            string stamp = Stamp(kind.prefab + JsonUtility.ToJson(kind.collider)).Substring(0, 4);
            return FindOrSave(kind.name + " solid " + stamp, () => Fit((GameObject)PrefabUtility.InstantiatePrefab(named), kind));
        }
        string shape = Stamp(JsonUtility.ToJson(new Kind { collider = kind.collider, parts = kind.parts, route = kind.route }));
        Mesh mesh = FindOrCreate(kind.name + " mesh " + shape + ".asset", () => MakeMesh(kind));
        Material[] materials = kind.parts.Select(part => FindMaterial(StandIn + part.colour.Substring(1), Colour(part.colour), 0)).ToArray();
        GameObject prefab = FindOrSave(kind.name, () => Dress(new GameObject(kind.name), kind, mesh, materials));
        MeshFilter filter = prefab.GetComponent<MeshFilter>();
        string present = filter == null ? "" : AssetDatabase.GetAssetPath(filter.sharedMesh);
        if (present.StartsWith(Shared + "/" + kind.name + " mesh") && filter.sharedMesh != mesh)
            changes.Add(() =>
            {
                string path = AssetDatabase.GetAssetPath(prefab);
                GameObject contents = PrefabUtility.LoadPrefabContents(path);
                PrefabUtility.SaveAsPrefabAsset(Dress(contents, kind, mesh, materials), path);
                PrefabUtility.UnloadPrefabContents(contents);
            });
        return prefab;
    }

    GameObject FindOrSave(string name, Func<GameObject> make)
    {
        string path = Shared + "/" + name + ".prefab";
        GameObject prefab = AssetDatabase.LoadAssetAtPath<GameObject>(path);
        if (prefab != null)
            return prefab;
        GameObject model = make();
        prefab = PrefabUtility.SaveAsPrefabAsset(model, path);
        newAssets.Add(path);
        Object.DestroyImmediate(model);
        return prefab;
    }

    static Mesh MakeMesh(Kind kind)
    {
        var mesh = new Mesh { subMeshCount = kind.parts.Length };
        mesh.vertices = kind.parts.SelectMany(part => Vectors(part.points)).ToArray();
        mesh.normals = kind.parts.SelectMany(part => Vectors(part.normals)).ToArray();
        for (int part = 0, first = 0; part < kind.parts.Length; first += kind.parts[part++].points.Length / 3)
            mesh.SetTriangles(Enumerable.Range(first, kind.parts[part].points.Length / 3).ToArray(), part);
        return mesh;
    }

    static GameObject Dress(GameObject model, Kind kind, Mesh mesh, Material[] materials)
    {
        Ensure<MeshFilter>(model).sharedMesh = mesh;
        MeshRenderer renderer = Ensure<MeshRenderer>(model);
        Material[] present = renderer.sharedMaterials;
        Func<int, bool> isUsers = slot => slot < present.Length && present[slot] != null &&
            (!AssetDatabase.GetAssetPath(present[slot]).StartsWith(Shared + "/") || present[slot].mainTexture != null);
        renderer.sharedMaterials = materials.Select((material, slot) => isUsers(slot) ? present[slot] : material).ToArray();
        // A terrain turns only the trees that have an LOD group, and takes no detail that has one.
        if (kind.route == "tree" && model.GetComponent<LODGroup>() == null)
            model.AddComponent<LODGroup>().SetLODs(new[] { new LOD(0.002f, new Renderer[] { renderer }) });
        return Fit(model, kind);
    }

    // Gives a model its kind's collider. Unity has no cylinder, so that is a capsule whose lower end is in the ground.
    static GameObject Fit(GameObject model, Kind kind)
    {
        float[] size = kind.collider.size;
        if (kind.collider.shape == "box")
        {
            BoxCollider box = Ensure<BoxCollider>(model);
            box.size = new Vector3(size[0], size[2], size[1]);
            box.center = new Vector3(0, size[2] / 2, 0);
        }
        else if (kind.collider.shape == "cylinder")
        {
            CapsuleCollider capsule = Ensure<CapsuleCollider>(model);
            capsule.radius = size[0] / 2;
            capsule.height = Math.Max(size[2] + size[0] / 2, size[0]);
            capsule.center = new Vector3(0, size[2] - capsule.height / 2, 0);
        }
        return model;
    }

    Material FindMaterial(string name, Color colour, float smoothness)
    {
        return FindOrCreate(Regex.Replace(name, @"[^\w -]", "_") + ".mat", () =>
        {
            RenderPipelineAsset pipeline = GraphicsSettings.currentRenderPipeline;
            var material = new Material(pipeline != null ? pipeline.defaultShader : Shader.Find("Standard")) { color = colour, enableInstancing = true };
            material.SetFloat(pipeline != null ? "_Smoothness" : "_Glossiness", smoothness);
            return material;
        });
    }

    // A terrain's material gets the mask if its shader has a texture of that name, such as `_mask_wetness`.
    void PrepareMask(Mask mask)
    {
        byte[] picture = Bytes(mask.file);
        string path = own + "/" + mask.name + ".png";
        changes.Add(() =>
        {
            bool isNew = !File.Exists(path);
            if (isNew || !File.ReadAllBytes(path).SequenceEqual(picture))
            {
                File.WriteAllBytes(path, picture);
                AssetDatabase.ImportAsset(path);
            }
            if (isNew)
                ImportAsData((TextureImporter)AssetImporter.GetAtPath(path));
            var materials = root.GetComponentsInChildren<Terrain>(true).Select(terrain => terrain.materialTemplate).Distinct();
            foreach (Material material in materials.Where(material => material != null && material.HasProperty("_mask_" + mask.name)))
            {
                material.SetTexture("_mask_" + mask.name, AssetDatabase.LoadAssetAtPath<Texture2D>(path));
                material.SetVector("_range_" + mask.name, new Vector4(mask.range[0], mask.range[1], 0, 0));
                material.SetVector("_masks_area", new Vector4(mask.area[0], mask.area[1] - mask.area[3], mask.area[2], mask.area[3]));
                EditorUtility.SetDirty(material);
            }
        });
    }

    static void ImportAsData(TextureImporter importer)
    {
        importer.sRGBTexture = false;
        importer.npotScale = TextureImporterNPOTScale.None;
        importer.wrapMode = TextureWrapMode.Clamp;
        importer.maxTextureSize = 8192;
        importer.textureCompression = TextureImporterCompression.Uncompressed;
        importer.SaveAndReimport();
    }
}
