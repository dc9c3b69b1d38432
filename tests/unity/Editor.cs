// The same for UnityEditor. Assets stay in memory, and a prefab's instance is an empty object.

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEngine;
using Object = UnityEngine.Object;

namespace UnityEditor.SceneManagement
{
    public static class EditorSceneManager
    {
        public static bool MarkSceneDirty(UnityEngine.SceneManagement.Scene scene) => true;
        public static bool SaveScene(UnityEngine.SceneManagement.Scene scene) => true;
    }
}

namespace UnityEditor
{
    public class MenuItem : Attribute { public MenuItem(string itemName) { } }

    public static class EditorUserSettings
    {
        public static string GetConfigValue(string name) => null;
        public static void SetConfigValue(string name, string value) { }
    }

    public static class EditorUtility
    {
        public static string OpenFolderPanel(string title, string folder, string defaultName) => "";
        public static bool DisplayDialog(string title, string message, string ok) => true;
        public static void DisplayProgressBar(string title, string info, float progress) { }
        public static void ClearProgressBar() { }
        public static void SetDirty(Object target) { }
    }

    public static class AssetDatabase
    {
        internal static readonly Dictionary<string, Object> All = new Dictionary<string, Object>();
        public static bool IsValidFolder(string path) => Directory.Exists(path);
        public static string CreateFolder(string parentFolder, string newFolderName) => Directory.CreateDirectory(parentFolder + "/" + newFolderName).Name;
        public static string GenerateUniqueAssetPath(string path) => All.ContainsKey(path) ? GenerateUniqueAssetPath(path.Insert(path.LastIndexOf('.'), " 1")) : path;
        public static void CreateAsset(Object asset, string path) => All.Add(path, asset);
        public static void AddObjectToAsset(Object objectToAdd, Object assetObject) { }
        public static T LoadAssetAtPath<T>(string assetPath) where T : Object => All.ContainsKey(assetPath) ? All[assetPath] as T : null;
        public static string GetAssetPath(Object assetObject) => All.FirstOrDefault(pair => pair.Value == assetObject).Key ?? "";
        public static bool DeleteAsset(string path) => All.Remove(path);
        public static bool MoveAssetToTrash(string path) => All.Remove(path);
        public static void ImportAsset(string path) { All[path] = new Texture2D(1, 1); }
        public static void SaveAssets() { }
    }

    public static class PrefabUtility
    {
        public static bool IsPartOfPrefabInstance(Object componentOrGameObject) => false;
        public static bool IsOutermostPrefabInstanceRoot(GameObject gameObject) => false;
        public static Object InstantiatePrefab(Object assetComponentOrGameObject) => new GameObject(assetComponentOrGameObject.name);
        public static GameObject LoadPrefabContents(string assetPath) => (GameObject)AssetDatabase.All[assetPath];
        public static void UnloadPrefabContents(GameObject contentsRoot) { }

        public static Object InstantiatePrefab(Object assetComponentOrGameObject, Transform parent)
        {
            var made = new GameObject(assetComponentOrGameObject.name);
            made.transform.SetParent(parent, false);
            return made;
        }

        public static GameObject SaveAsPrefabAsset(GameObject instanceRoot, string assetPath)
        {
            AssetDatabase.All[assetPath] = instanceRoot;
            return instanceRoot;
        }
    }

    public enum TextureImporterNPOTScale { None }
    public enum TextureImporterCompression { Uncompressed }

    public class AssetImporter : Object
    {
        public static AssetImporter GetAtPath(string path) => new TextureImporter();
        public void SaveAndReimport() { }
    }

    public class TextureImporter : AssetImporter
    {
        public bool sRGBTexture;
        public int maxTextureSize;
        public TextureImporterNPOTScale npotScale;
        public TextureWrapMode wrapMode;
        public TextureImporterCompression textureCompression;
    }
}
