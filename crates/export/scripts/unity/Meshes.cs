// Water, bridges and caves from the export's own GLB files, which need no package, and roads and rivers as splines.
public partial class EcotoneImport
{
    void PrepareMeshes(MeshFile entry)
    {
        Part(entry.name, Stamp("", entry.file), contents =>
        {
            using (var reader = new BinaryReader(File.OpenRead(Path.Combine(folder, entry.file))))
            {
                reader.BaseStream.Position = 8;
                if (reader.ReadUInt32() != reader.BaseStream.Length)
                    throw Damaged(entry.file);
                int length = reader.ReadInt32();
                reader.ReadInt32();
                Glb glb = JsonUtility.FromJson<Glb>(Encoding.UTF8.GetString(reader.ReadBytes(length)));
                long binary = reader.BaseStream.Position + 8;
                Func<int, byte[]> read = accessor =>
                {
                    GlbView view = glb.bufferViews[glb.accessors[accessor].bufferView];
                    reader.BaseStream.Position = binary + view.byteOffset;
                    return reader.ReadBytes(view.byteLength);
                };
                AddMeshes(entry, glb, read, contents);
            }
            return part => KeepMaterials(Contents(part), contents);
        });
    }

    // A node that has children is a group, and is not moved.
    void AddMeshes(MeshFile entry, Glb glb, Func<int, byte[]> read, Transform contents)
    {
        Mesh first = null;
        foreach (GlbNode node in glb.nodes.Where(node => IsEmpty(node.children)))
        {
            GlbPrimitive[] primitives = glb.meshes[node.mesh].primitives;
            Mesh mesh = ReadMesh(primitives, read);
            mesh.name = node.name;
            if (first == null)
                first = Create(mesh, own + "/" + entry.name + ".asset");
            else
                AssetDatabase.AddObjectToAsset(mesh, first);
            GameObject thing = Child(contents, node.name + " #" + node.mesh).gameObject;
            thing.isStatic = true;
            thing.transform.localPosition = IsEmpty(node.translation) ? Vector3.zero : Mirrored(Vector(node.translation, 0));
            thing.AddComponent<MeshFilter>().sharedMesh = mesh;
            thing.AddComponent<MeshRenderer>().sharedMaterials = primitives.Select(primitive => ReadMaterial(glb, primitive, read)).ToArray();
            if (entry.solid)
                thing.AddComponent<MeshCollider>().sharedMesh = mesh;
        }
    }

    // glTF's z is south, and its front faces run the other way round.
    static Vector3 Mirrored(Vector3 vector) => new Vector3(vector.x, vector.y, -vector.z);

    static T[] Numbers<T>(byte[] bytes, int size)
    {
        var numbers = new T[bytes.Length / size];
        Buffer.BlockCopy(bytes, 0, numbers, 0, bytes.Length);
        return numbers;
    }

    static Mesh ReadMesh(GlbPrimitive[] primitives, Func<int, byte[]> read)
    {
        var points = new List<Vector3>();
        var normals = new List<Vector3>();
        var triangles = new List<int[]>();
        foreach (GlbPrimitive primitive in primitives)
        {
            int first = points.Count;
            points.AddRange(Vectors(Numbers<float>(read(primitive.attributes.POSITION), 4)).Select(Mirrored));
            normals.AddRange(Vectors(Numbers<float>(read(primitive.attributes.NORMAL), 4)).Select(Mirrored));
            triangles.Add(Numbers<int>(read(primitive.indices), 4).Select(corner => first + corner).Reverse().ToArray());
        }
        var mesh = new Mesh { indexFormat = IndexFormat.UInt32, subMeshCount = primitives.Length };
        mesh.vertices = points.ToArray();
        mesh.normals = normals.ToArray();
        for (int part = 0; part < triangles.Count; part++)
            mesh.SetTriangles(triangles[part], part);
        return mesh;
    }

    // Unity's usual shaders pass over the colours of vertices, so a cave's rock takes that of its first.
    Material ReadMaterial(Glb glb, GlbPrimitive primitive, Func<int, byte[]> read)
    {
        GlbMaterial material = glb.materials[primitive.material];
        float[] light = material.pbrMetallicRoughness.baseColorFactor;
        if (IsEmpty(light))
            light = Numbers<ushort>(read(primitive.attributes.COLOR_0), 2).Take(3).Select(channel => channel / 65535f).ToArray();
        float roughness = material.pbrMetallicRoughness.roughnessFactor;
        return FindMaterial(material.name, new Color(light[0], light[1], light[2]).gamma, roughness > 0 ? 1 - roughness : 0);
    }

    // Wherever the user has put another material in place of one of an import's, the new meshes get that too.
    static void KeepMaterials(Transform old, Transform contents)
    {
        if (old == null)
            return;
        Material[] chosen = old.GetComponentsInChildren<MeshRenderer>(true).Where(renderer => Made.IsMatch(renderer.name))
            .Select(renderer => renderer.sharedMaterials)
            .FirstOrDefault(all => all.Any(material => !AssetDatabase.GetAssetPath(material).StartsWith(Shared + "/")));
        foreach (MeshRenderer renderer in contents.GetComponentsInChildren<MeshRenderer>(true))
            if (chosen != null && chosen.Length == renderer.sharedMaterials.Length)
                renderer.sharedMaterials = chosen;
    }

    // Splines are a package, which a project may lack, so its types are looked up by name.
    static Type SplineType(string name) => Type.GetType("UnityEngine.Splines." + name + ", Unity.Splines");

    void PrepareSplines()
    {
        Route[] routes = JsonUtility.FromJson<Routes>(Text(index.splines)).splines;
        bool hasPackage = SplineType("SplineContainer") != null;
        if (IsEmpty(routes))
            return;
        if (!hasPackage)
            Debug.LogWarning("Ecotone: roads and rivers are hidden lines. For splines, add the Splines package and import again.");
        Part("Roads and rivers", Stamp(hasPackage.ToString(), index.splines), contents =>
        {
            foreach (Route route in routes)
            {
                GameObject holder = Child(contents, route.layer + " " + route.kind + " #" + route.id).gameObject;
                Vector3[] points = Vectors(route.points).Take(route.widths.Length - (route.closed ? 1 : 0)).ToArray();
                // The line stays beside a spline, since that has no width.
                LineRenderer line = holder.AddComponent<LineRenderer>();
                line.enabled = false;
                line.useWorldSpace = false;
                line.loop = route.closed;
                line.positionCount = points.Length;
                line.SetPositions(points);
                line.widthMultiplier = route.widths.Average();
                if (hasPackage)
                    AddSpline(holder, points, route.closed);
            }
            return part => { };
        });
    }

    static void AddSpline(GameObject holder, Vector3[] points, bool closed)
    {
        Component container = holder.AddComponent(SplineType("SplineContainer"));
        object spline = container.GetType().GetProperty("Spline").GetValue(container);
        Type position = SplineType("BezierKnot").GetField("Position").FieldType;
        var add = spline.GetType().GetMethod("Add", new[] { SplineType("BezierKnot"), SplineType("TangentMode") });
        object smooth = Enum.Parse(SplineType("TangentMode"), "AutoSmooth");
        foreach (Vector3 point in points)
        {
            object knot = Activator.CreateInstance(SplineType("BezierKnot"), Activator.CreateInstance(position, point.x, point.y, point.z));
            add.Invoke(spline, new[] { knot, smooth });
        }
        spline.GetType().GetProperty("Closed").SetValue(spline, closed);
    }
}
