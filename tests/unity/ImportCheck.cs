// Runs the import script against the stand-ins. Usage: ImportCheck FOLDER CHANGED, where CHANGED is an export of the
// same world with a mound of 6 m at 600, 60, and with other oaks.

using System;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;

static class ImportCheck
{
    static void Assert(bool holds, string what)
    {
        if (!holds)
            throw new Exception("Not so: " + what);
    }

    static float Height(Terrain terrain) => terrain.transform.position.y + terrain.terrainData.GetHeight(600 - 512, 60);

    static void Main(string[] folders)
    {
        GameObject root = EcotoneImport.Import(folders[0]);
        Terrain[] terrains = root.GetComponentsInChildren<Terrain>(true);
        TerrainData[] before = terrains.Select(terrain => terrain.terrainData).ToArray();
        Terrain mounded = root.transform.Find("Terrain_2_0").GetComponent<Terrain>();
        float height = Height(mounded);
        Assert(terrains.Length == 6 && terrains.All(it => it.GetComponent<TerrainCollider>().terrainData == it.terrainData), "terrains collide");
        GameObject oak = before.SelectMany(data => data.treePrototypes).First().prefab;
        Assert(oak.GetComponent<CapsuleCollider>().radius == 0.5f && oak.GetComponent<LODGroup>() != null, "oaks collide and turn");
        Assert(root.transform.Find("bridges").GetComponentsInChildren<MeshCollider>(true).Length == 1, "the bridge collides");
        Assert(root.GetComponentsInChildren<LineRenderer>(true).Count(line => line.name.StartsWith("roads ")) == 3, "the bridge and its two roads are there");
        Assert(mounded.materialTemplate.mainTexture != null, "the mask is bound");

        MeshFilter water = root.transform.Find("water").GetComponentsInChildren<MeshFilter>(true).Single();
        Vector3[] corners = water.sharedMesh.GetTriangles(0).Take(3).Select(corner => water.sharedMesh.vertices[corner]).ToArray();
        float turn = (corners[1].x - corners[0].x) * (corners[2].z - corners[0].z) - (corners[1].z - corners[0].z) * (corners[2].x - corners[0].x);
        Assert(turn < 0 && water.sharedMesh.vertices.All(point => point.z >= 0), "the water lies north, and is clockwise from above");

        Transform chest = new GameObject("Chest").transform;
        chest.SetParent(mounded.transform.Cast<Transform>().Single(), false);
        var bark = new Material(Shader.Find("Standard"));
        AssetDatabase.CreateAsset(bark, "Assets/Bark.mat");
        oak.GetComponent<MeshRenderer>().sharedMaterials[1] = bark;
        Mesh crown = oak.GetComponent<MeshFilter>().sharedMesh;
        int objects = GameObject.All.Count;
        string[] assets = AssetDatabase.All.Keys.OrderBy(path => path).ToArray();
        Func<bool> isAsBefore = () => GameObject.All.Count == objects && AssetDatabase.All.Keys.OrderBy(path => path).SequenceEqual(assets) &&
            terrains.Select(terrain => terrain.terrainData).SequenceEqual(before) && oak.GetComponent<MeshFilter>().sharedMesh == crown;
        Assert(EcotoneImport.Import(folders[0]) == root && isAsBefore(), "the same export changes nothing");

        Directory.Delete(folders[0], true);
        Directory.Move(folders[1], folders[0]);
        string splines = Path.Combine(folders[0], "splines.json");
        File.Move(splines, "aside");
        try
        {
            EcotoneImport.Import(folders[0]);
            Assert(false, "an export with a file missing is refused");
        }
        catch (FileNotFoundException)
        {
            Assert(isAsBefore(), "a failed import changes nothing");
        }
        File.Move("aside", splines);

        EcotoneImport.Import(folders[0]);
        Assert(Math.Abs(Height(mounded) - height - 6) < 0.01, "the mound is there");
        Assert(terrains.Count(terrain => !before.Contains(terrain.terrainData)) == 1, "only its terrain has new data");
        Assert(chest.parent == mounded.transform && GameObject.All.Contains(chest.gameObject), "the user's object stays");
        Assert(oak.GetComponent<MeshFilter>().sharedMesh != crown, "the stand-in is renewed");
        Assert(oak.GetComponent<MeshRenderer>().sharedMaterials[1] == bark, "the user's material stays");
        Assert(AssetDatabase.All.Values.OfType<TerrainData>().Count() == 6, "the old data is gone");
        Console.WriteLine("Unity's stand-ins took the world, and then a change");
    }
}
