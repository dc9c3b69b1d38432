// Drives the wrapper on tests/lopsided.ron, and prints what tests/plugins/compare.py reads.

using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Threading;
using Ecotone;
using static System.FormattableString;

static void Assert(bool holds, string what)
{
    if (!holds)
        throw new Exception("Not so: " + what);
}

static void Throws<T>(Action call, string words) where T : Exception
{
    try
    {
        call();
    }
    catch (T error) when (error.Message.Contains(words))
    {
        return;
    }
    throw new Exception("Nothing said " + words);
}

static List<Event> Settle(Level level)
{
    var events = new List<Event>();
    do
    {
        Thread.Sleep(5);
        events.AddRange(level.Update(100, 100));
    } while (level.Pending > 0);
    return events;
}

// A player's own language may write 1,5.
var commas = (CultureInfo)CultureInfo.InvariantCulture.Clone();
commas.NumberFormat.NumberDecimalSeparator = ",";
CultureInfo.CurrentCulture = commas;

using var recipe = new Recipe("världar/lopsided.ron");
recipe.AddFile("världar/lopsided.ron", File.ReadAllBytes(args[0]));
using var level = new Level(recipe, new Settings { Axes = Axes.Unity, View = 20, OriginEast = 9000 });
List<Event> first = Settle(level);
Assert(first[0].Kind == EventKind.Shift && first[0].Shift[0] == 9000 - level.OriginEast && level.OriginEast < 300, "the origin follows");

Tile tile = first.Single(it => it.Kind == EventKind.Show && it.Key.Equals(new TileKey { Column = 1, Row = 1 })).Tile;
double west = tile.Position[0] + level.OriginEast, south = tile.Position[2] + level.OriginNorth;
Console.WriteLine(Invariant($"area {west} {south} {west + 64} {south + 64}"));
for (int at = 0; at < tile.Heights.Length; at += 41)
    if (!float.IsNaN(tile.Heights[at]))
        Console.WriteLine(Invariant($"ground {west + at % tile.Columns} {south + at / tile.Columns} {tile.Ground.Positions[3 * at + 1]}"));
foreach (Batch batch in tile.Batches)
    for (int at = 0; at < batch.Ids.Length; at++)
    {
        float[] rows = batch.Matrices[(12 * at)..];
        Console.WriteLine(Invariant($"instance {level.Kinds[batch.Kind].Layer} {batch.Ids[at]} {west + rows[3]} {south + rows[11]} {rows[7]}"));
    }
Assert(level.Paints[tile.Paints[0]].Name == "grass" && tile.Splats.Sum(splat => splat.Take(4).Sum(share => share)) == 255, "it is painted");

Ground before = level.Ground(100.5, 99.25);
using (var world = new World(recipe))
    Assert(before.IsExact && world.Height(100.5, 99.25) == before.Height && world.Fingerprint.Length == 32, "a server agrees");
Console.WriteLine(Invariant($"ground 100.5 99.25 {before.Height}"));

Instance oak = level.Nearest(100, 100, 50, "oak");
level.Remove(oak);
level.Dig(100.5, 99.25, before.Height, 1.5);
level.Undo();
recipe.SetEdits(level.SavedEdits());
EventKind[] answers = Settle(level).Where(it => it.Message != null).Select(it => it.Kind).ToArray();
Assert(answers.SequenceEqual(new[] { EventKind.Edited, EventKind.Edited, EventKind.Undone }), "edits are answered in order");
using (var later = new Level(recipe, new Settings { View = 20 }))
{
    Settle(later);
    Assert(later.Nearest(100, 100, 50).Id != oak.Id && later.Ground(900, 0) == null, "the oak stays felled");
}

Throws<EcotoneException>(() => level.Edit("Dgi()"), "`Dig`");
Throws<EcotoneException>(() => level.Update(double.NaN, 0), "not within");
Throws<EcotoneException>(() => new Recipe(null), "null");
Throws<EcotoneException>(() => new World(new Recipe("absent.ron")), "absent.ron");
Throws<ArgumentException>(() => level.Update(1), "two numbers");
Throws<ArgumentException>(() => recipe.SetSeed("a\0b"), "zero");
level.Dispose();
Throws<ObjectDisposedException>(() => level.Undo(), "");
