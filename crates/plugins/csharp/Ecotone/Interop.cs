// What every call into the library goes through.

using System;
using System.Runtime.InteropServices;
using System.Text;
using Ecotone.Native;

namespace Ecotone
{
    /// <summary>A file, a pipeline, an edit or an argument was refused.</summary>
    public sealed class EcotoneException : Exception
    {
        internal EcotoneException(string message) : base(message) { }
    }

    /// <summary>Owns one of the library's handles. It is freed by Dispose, or else when it is collected.</summary>
    public abstract class NativeHandle : SafeHandle
    {
        internal NativeHandle() : base(IntPtr.Zero, true)
        {
            if (NativeMethods.ecotone_version() != NativeMethods.ECOTONE_VERSION)
                throw new EcotoneException("The native library is of another version than these bindings.");
        }

        /// <inheritdoc/>
        public override bool IsInvalid => handle == IntPtr.Zero;

        // The handle cannot be freed while the call runs, and one that has been throws.
        internal T Use<T>(Func<IntPtr, T> call)
        {
            bool isHeld = false;
            try
            {
                DangerousAddRef(ref isHeld);
                return call(handle);
            }
            finally
            {
                if (isHeld)
                    DangerousRelease();
            }
        }
    }

    static unsafe class Interop
    {
        // Whether it found something.
        internal static bool Check(EcotoneStatus status)
        {
            if (status < EcotoneStatus.Ok)
                throw new EcotoneException(Text(NativeMethods.ecotone_error()));
            return status == EcotoneStatus.Ok;
        }

        internal static byte[] Utf8(string text)
        {
            if (text != null && text.IndexOf('\0') >= 0)
                throw new ArgumentException("A text cannot hold a zero character.");
            return text == null ? null : Encoding.UTF8.GetBytes(text + "\0");
        }

        internal static string Text(byte* text) => text == null ? null : Marshal.PtrToStringUTF8((IntPtr)text);

        // For arrays of numbers alone.
        internal static T[] Copy<T>(void* from, long count) where T : struct
        {
            var copy = new T[count];
            GCHandle pinned = GCHandle.Alloc(copy, GCHandleType.Pinned);
            Buffer.MemoryCopy(from, (void*)pinned.AddrOfPinnedObject(), Buffer.ByteLength(copy), Buffer.ByteLength(copy));
            pinned.Free();
            return copy;
        }

        internal static T[] Each<T>(UIntPtr count, Func<int, T> read)
        {
            var all = new T[(int)count];
            for (int at = 0; at < all.Length; at++)
                all[at] = read(at);
            return all;
        }
    }
}
