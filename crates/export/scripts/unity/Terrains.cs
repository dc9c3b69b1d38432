// The terrains, with their paint, details, trees and objects. A terrain that changes keeps its settings and gets new data.
public partial class EcotoneImport
{
    static string Heights(Tile tile) => "heights/height_" + tile.name + ".raw";
    static string Holes(Tile tile) => "holes/holes_" + tile.name + ".png";
    static string Splat(Tile tile, int number) => "splats/splat" + number + "_" + tile.name + ".png";
    static string Instances(Tile tile) => "instances/instances_" + tile.name + ".csv";
    string Details(Tile tile, int kind) => "details/" + index.kinds[kind].name + "_" + tile.name + ".png";

    void PrepareTerrain(Tile tile)
    {
        List<string[]> rows = File.ReadLines(Path.Combine(folder, Instances(tile))).Skip(1).Select(line => line.Split(',')).ToList();
        if (rows.Any(cells => cells.Length != 10))
            throw Damaged(Instances(tile));
        Part("Terrain_" + tile.name, Stamp(tile, rows), contents =>
        {
            // Alpha maps are lost unless the data is an asset before they are set.
            TerrainData data = Create(new TerrainData(), own + "/Terrain_" + tile.name + ".asset");
            SetGround(data, tile);
            SetPaints(data, tile);
            SetDetails(data, tile);
            SetInstances(data, rows, contents);
            EditorUtility.SetDirty(data);
            return part => Show(data, tile, part);
        });
    }

    string Stamp(Tile tile, List<string[]> rows)
    {
        var files = new List<string> { Heights(tile), Instances(tile) };
        files.AddRange(tile.paints.Select(paint => Splat(tile, paint / 4)).Distinct());
        files.AddRange(tile.details.Select(kind => Details(tile, kind)));
        if (tile.holes)
            files.Add(Holes(tile));
        IEnumerable<int> kinds = rows.Select(cells => int.Parse(cells[0], CultureInfo.InvariantCulture)).Concat(tile.details).Distinct();
        IEnumerable<string> art = tile.paints.Select(paint => AssetDatabase.GetAssetPath(layers[paint]))
            .Concat(kinds.Select(kind => AssetDatabase.GetAssetPath(prefabs[kind]) + index.kinds[kind].route))
            .Concat(tile.details.Select(kind => JsonUtility.ToJson(new Kind { scales = index.kinds[kind].scales, tilts = index.kinds[kind].tilts })));
        return Stamp(JsonUtility.ToJson(tile) + JsonUtility.ToJson(new Index { size = index.size }) + string.Join("|", art), files.ToArray());
    }

    static void Show(TerrainData data, Tile tile, Transform part)
    {
        // The user's objects stay where they are if the terrain's corner moves.
        List<Transform> children = Children(part);
        children.ForEach(child => child.SetParent(part.parent, true));
        part.localPosition = Vector(tile.position, 0);
        children.ForEach(child => child.SetParent(part, true));
        if (part.GetComponent<Terrain>() == null)
        {
            // Only a terrain that Unity makes has the material that its render pipeline needs.
            GameObject usual = Terrain.CreateTerrainGameObject(data);
            Terrain terrain = part.gameObject.AddComponent<Terrain>();
            terrain.materialTemplate = usual.GetComponent<Terrain>().materialTemplate;
            terrain.allowAutoConnect = true;
            part.gameObject.isStatic = true;
            Object.DestroyImmediate(usual);
        }
        part.GetComponent<Terrain>().terrainData = data;
        Ensure<TerrainCollider>(part.gameObject).terrainData = data;
    }

    void SetGround(TerrainData data, Tile tile)
    {
        int side = index.cells + 1;
        // Setting the resolution changes the size, so it goes first.
        data.heightmapResolution = side;
        data.size = Vector(index.size, 0);
        byte[] raw = Bytes(Heights(tile));
        if (raw.Length != 2 * side * side)
            throw Damaged(Heights(tile));
        var heights = new float[side, side];
        for (int at = 0; at < side * side; at++)
            heights[at / side, at % side] = (raw[2 * at] | raw[2 * at + 1] << 8) / 65536f;
        data.SetHeights(0, 0, heights);
        if (tile.holes)
            data.SetHoles(0, 0, Grid(Holes(tile), pixel => pixel.r > 127));
    }

    void SetPaints(TerrainData data, Tile tile)
    {
        int side = index.cells;
        data.alphamapResolution = side;
        data.terrainLayers = tile.paints.Select(paint => layers[paint]).ToArray();
        var shares = new float[side, side, tile.paints.Length];
        foreach (var four in Enumerable.Range(0, tile.paints.Length).GroupBy(layer => tile.paints[layer] / 4))
        {
            Color32[] pixels = Pixels(Splat(tile, four.Key));
            foreach (int layer in four)
                for (int at = 0; at < side * side; at++)
                    shares[at / side, at % side, layer] = pixels[at][tile.paints[layer] % 4] / 255f;
        }
        data.SetAlphamaps(0, 0, shares);
    }

    void SetDetails(TerrainData data, Tile tile)
    {
        data.SetDetailScatterMode(DetailScatterMode.InstanceCountMode);
        data.SetDetailResolution(index.cells, 32);
        data.detailPrototypes = tile.details.Select(kind => new DetailPrototype
        {
            prototype = prefabs[kind],
            usePrototypeMesh = true,
            useInstancing = true,
            renderMode = DetailRenderMode.VertexLit,
            minWidth = index.kinds[kind].scales[0],
            maxWidth = index.kinds[kind].scales[1],
            minHeight = index.kinds[kind].scales[0],
            maxHeight = index.kinds[kind].scales[1],
            healthyColor = Color.white,
            dryColor = Color.white,
            // From a script these all start at 0, which sets every kind upright on the same lattice, deaf to the quality settings.
            noiseSeed = index.kinds[kind].seed,
            positionJitter = 1,
            alignToGround = index.kinds[kind].tilts ? 1 : 0,
            useDensityScaling = true,
        }).ToArray();
        for (int layer = 0; layer < tile.details.Length; layer++)
            data.SetDetailLayer(0, 0, layer, Grid(Details(tile, tile.details[layer]), pixel => (int)pixel.r));
    }

    void SetInstances(TerrainData data, List<string[]> rows, Transform parent)
    {
        var treeKinds = new List<int>();
        var trees = new List<TreeInstance>();
        foreach (string[] cells in rows)
        {
            int kind = int.Parse(cells[0], CultureInfo.InvariantCulture);
            float[] numbers = cells.Skip(2).Select(cell => float.Parse(cell, CultureInfo.InvariantCulture)).ToArray();
            var rotation = new Quaternion(numbers[3], numbers[4], numbers[5], numbers[6]);
            float[] shares = index.size.Select((length, axis) => numbers[axis] / length).ToArray();
            // A terrain would move a tree that lies outside its box.
            if (index.kinds[kind].route == "tree" && shares.All(share => share >= 0 && share <= 1))
            {
                if (!treeKinds.Contains(kind))
                    treeKinds.Add(kind);
                trees.Add(new TreeInstance
                {
                    prototypeIndex = treeKinds.IndexOf(kind),
                    position = Vector(shares, 0),
                    rotation = 2 * Mathf.Atan2(rotation.y, rotation.w),
                    widthScale = numbers[7],
                    heightScale = numbers[7],
                    color = Color.white,
                    lightmapColor = Color.white,
                });
                continue;
            }
            Transform thing = ((GameObject)PrefabUtility.InstantiatePrefab(prefabs[kind], parent)).transform;
            thing.name = index.kinds[kind].name + " #" + cells[1];
            thing.localPosition = Vector(numbers, 0);
            thing.localRotation = rotation * thing.localRotation;
            thing.localScale *= numbers[7];
        }
        data.treePrototypes = treeKinds.Select(kind => new TreePrototype { prefab = prefabs[kind] }).ToArray();
        data.SetTreeInstances(trees.ToArray(), false);
    }

    // A texture's rows start at the picture's bottom, which is the south, as a terrain's do.
    Color32[] Pixels(string file)
    {
        var texture = new Texture2D(2, 2, TextureFormat.RGBA32, false, true);
        bool isWhole = texture.LoadImage(Bytes(file)) && texture.width == index.cells && texture.height == index.cells;
        Color32[] pixels = texture.GetPixels32();
        Object.DestroyImmediate(texture);
        if (!isWhole)
            throw Damaged(file);
        return pixels;
    }

    T[,] Grid<T>(string file, Func<Color32, T> value)
    {
        Color32[] pixels = Pixels(file);
        var grid = new T[index.cells, index.cells];
        for (int at = 0; at < pixels.Length; at++)
            grid[at / index.cells, at % index.cells] = value(pixels[at]);
        return grid;
    }
}
