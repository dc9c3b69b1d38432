// Builds a level from a folder that `ecotone export --to unity` wrote, and keeps it up to date. For Unity 2022.2 or later.
// Put this file in Assets/Editor, and choose Tools > Ecotone > Import World.
//
// Each part of the world is an object under one root, with a child whose name has a stamp of all that the part was made from.
// An import builds the parts that have changed aside, and puts them in place only once all are there.

using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Security.Cryptography;
using System.Text;
using System.Text.RegularExpressions;
using UnityEditor;
using UnityEditor.SceneManagement;
using UnityEngine;
using UnityEngine.Rendering;
using UnityEngine.SceneManagement;
using Object = UnityEngine.Object;

public partial class EcotoneImport
{
    // Layers, materials and stand-ins are shared by all worlds, so that changes to them last.
    const string Shared = "Assets/Ecotone";
    const string Imported = "Imported ";
    // How the name of every object that an import makes ends. A copy's does not.
    static readonly Regex Made = new Regex(@" #\d+$");

    readonly string folder;
    readonly Index index;
    readonly Scene scene = SceneManager.GetActiveScene();
    readonly string title;
    // The assets that only this world in this scene uses.
    readonly string own;
    GameObject root;
    GameObject aside;
    readonly HashSet<string> parts = new HashSet<string>();
    readonly List<string> newAssets = new List<string>();
    readonly List<string> oldAssets = new List<string>();
    // What changes the level or its assets, and so waits for the end.
    readonly List<Action> changes = new List<Action>();

    EcotoneImport(string folder)
    {
        this.folder = folder;
        index = JsonUtility.FromJson<Index>(Text("ecotone.json"));
        if (index.format != "ecotone unity" || index.version != 1 || string.IsNullOrEmpty(index.splines))
            throw new InvalidDataException(folder + " is not an export for Unity that this script knows; use the script that came with it.");
        title = "Ecotone " + new DirectoryInfo(folder).Name;
        own = Shared + "/" + new DirectoryInfo(folder).Name + " in " + scene.name + " " + Stamp(scene.path).Substring(0, 4);
    }

    [MenuItem("Tools/Ecotone/Import World")]
    static void Choose()
    {
        string last = EditorUserSettings.GetConfigValue("Ecotone folder") ?? "";
        string folder = EditorUtility.OpenFolderPanel("The folder that holds ecotone.json", last, "");
        Scene open = SceneManager.GetActiveScene();
        if (folder == "" || (open.path == "" && !EditorSceneManager.SaveScene(open)))
            return;
        EditorUserSettings.SetConfigValue("Ecotone folder", folder);
        try
        {
            Import(folder);
        }
        catch (Exception error)
        {
            Debug.LogException(error);
            EditorUtility.DisplayDialog("The import stopped", error.Message, "OK");
        }
    }

    /// <summary>Adds the world in a folder to the open scene, or brings it up to date there, and returns its root.</summary>
    public static GameObject Import(string folder)
    {
        var import = new EcotoneImport(folder);
        try
        {
            import.Prepare();
            return import.Commit();
        }
        finally
        {
            Object.DestroyImmediate(import.aside);
            EditorUtility.ClearProgressBar();
        }
    }

    void Prepare()
    {
        root = scene.GetRootGameObjects().FirstOrDefault(found => found.name == title);
        aside = new GameObject("Ecotone is importing");
        try
        {
            MakeFolder(Shared);
            MakeFolder(own);
            layers = index.paints.Select(FindLayer).ToArray();
            prefabs = index.kinds.Select(FindPrefab).ToArray();
            for (int number = 0; number < index.tiles.Length; number++)
            {
                EditorUtility.DisplayProgressBar("Ecotone", "Terrain " + index.tiles[number].name, (float)number / index.tiles.Length);
                PrepareTerrain(index.tiles[number]);
            }
            Array.ForEach(index.meshes, PrepareMeshes);
            Array.ForEach(index.masks, PrepareMask);
            PrepareSplines();
        }
        catch
        {
            newAssets.ForEach(path => AssetDatabase.DeleteAsset(path));
            throw;
        }
    }

    GameObject Commit()
    {
        if (root == null)
            root = new GameObject(title);
        changes.ForEach(change => change());
        foreach (Transform part in Children(root.transform).Where(part => Contents(part) != null && !parts.Contains(part.name)))
        {
            Discard(Contents(part), root.transform);
            Children(part).ForEach(child => child.SetParent(root.transform, true));
            Retire(part);
            Object.DestroyImmediate(part.gameObject);
        }
        Object.DestroyImmediate(aside);
        AssetDatabase.SaveAssets();
        EditorSceneManager.MarkSceneDirty(scene);
        // The scene's file needs the old assets until it is saved. They may have been worked on, so they can be had back.
        if (scene.path != "" && EditorSceneManager.SaveScene(scene))
            foreach (string path in oldAssets.Distinct().Where(path => path.StartsWith(own + "/")))
                AssetDatabase.MoveAssetToTrash(path);
        return root;
    }

    // Lists a part. Unless it is up to date, `build` fills its new contents, and gives what is then to be done to the part itself.
    void Part(string name, string stamp, Func<Transform, Action<Transform>> build)
    {
        parts.Add(name);
        Transform part = root == null ? null : root.transform.Find(name);
        Transform old = part == null ? null : Contents(part);
        if (old != null && old.name == Imported + stamp)
            return;
        Transform contents = Child(aside.transform, Imported + stamp);
        Action<Transform> finish = build(contents);
        changes.Add(() =>
        {
            if (part == null)
                part = Child(root.transform, name);
            Retire(part);
            finish(part);
            if (old != null)
                Discard(old, part);
            contents.SetParent(part, false);
        });
    }

    // Notes the assets that a part is about to stop using.
    void Retire(Transform part)
    {
        foreach (Terrain terrain in part.GetComponents<Terrain>())
            oldAssets.Add(AssetDatabase.GetAssetPath(terrain.terrainData));
    }

    void Discard(Transform contents, Transform heir)
    {
        Rescue(contents, heir);
        foreach (MeshFilter filter in contents.GetComponentsInChildren<MeshFilter>(true))
            oldAssets.Add(AssetDatabase.GetAssetPath(filter.sharedMesh));
        Object.DestroyImmediate(contents.gameObject);
    }

    // Moves what the user has put among an import's objects out of them.
    static void Rescue(Transform within, Transform heir)
    {
        foreach (Transform child in Children(within))
        {
            bool isPrefabsOwn = PrefabUtility.IsPartOfPrefabInstance(child) && !PrefabUtility.IsOutermostPrefabInstanceRoot(child.gameObject);
            if (isPrefabsOwn || Made.IsMatch(child.name))
                Rescue(child, heir);
            else
                child.SetParent(heir, true);
        }
    }

    static Transform Contents(Transform part)
    {
        return Children(part).FirstOrDefault(child => Regex.IsMatch(child.name, "^" + Imported + "[0-9a-f]{16}$"));
    }

    static List<Transform> Children(Transform parent)
    {
        return parent.Cast<Transform>().ToList();
    }

    static Transform Child(Transform parent, string name)
    {
        Transform child = new GameObject(name).transform;
        child.SetParent(parent, false);
        return child;
    }

    // Unity's null is not C#'s, so `??` would not do.
    static T Ensure<T>(GameObject holder) where T : Component
    {
        T found = holder.GetComponent<T>();
        return found != null ? found : holder.AddComponent<T>();
    }

    T Create<T>(T asset, string path) where T : Object
    {
        path = AssetDatabase.GenerateUniqueAssetPath(path);
        AssetDatabase.CreateAsset(asset, path);
        newAssets.Add(path);
        return asset;
    }

    static void MakeFolder(string path)
    {
        int slash = path.LastIndexOf('/');
        if (!AssetDatabase.IsValidFolder(path))
            AssetDatabase.CreateFolder(path.Substring(0, slash), path.Substring(slash + 1));
    }

    string Stamp(string description, params string[] files)
    {
        using (MD5 hasher = MD5.Create())
        {
            IEnumerable<byte[]> contents = files.Select(Bytes).Concat(new[] { Encoding.UTF8.GetBytes(description) });
            byte[] hash = hasher.ComputeHash(contents.SelectMany(bytes => hasher.ComputeHash(bytes)).ToArray());
            return string.Concat(hash.Take(8).Select(part => part.ToString("x2")));
        }
    }

    byte[] Bytes(string file)
    {
        return File.ReadAllBytes(Path.Combine(folder, file));
    }

    string Text(string file)
    {
        return File.ReadAllText(Path.Combine(folder, file));
    }

    InvalidDataException Damaged(string file)
    {
        return new InvalidDataException(Path.Combine(folder, file) + " is damaged; export it again.");
    }
}
