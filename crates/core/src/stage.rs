//! The trait that every stage implements.

use crate::host::{AnyLayer, LayerType};
use crate::shape::Setting;
use crate::{Job, Layer, Result, Role, Setup};

/// A kind of stage: a documented struct of settings that builds a [`Job`].
///
/// The struct's name is the name that pipelines use.
///
/// ```
/// use ecotone_core::{Field, Input, Job, Reach, Result, Setup, Stage, register_stage, settings};
///
/// /// Cuts off a field's peaks.
/// #[settings]
/// pub struct Cap {
///     /// The field to cut.
///     input: Input<Field>,
///     /// The highest value that is left.
///     #[setting(default = 100, min = 0)]
///     level: f32,
/// }
///
/// impl Stage for Cap {
///     type Output = Field;
///     type Section = ();
///
///     const VERSION: Option<u32> = Some(1);
///
///     fn build(self, setup: &mut Setup<'_>) -> Result<Job<Field>> {
///         let input = setup.read(&self.input, Reach::NONE);
///         Ok(Job::area(move |context| Ok(context.get(input).map(|value| value.min(self.level)))))
///     }
/// }
///
/// register_stage!(Cap);
/// ```
pub trait Stage: Setting + 'static {
    /// A layer, or a tuple of them.
    type Output: Outputs;

    /// What a biome file may hold under this stage's name, or `()`. See [`Setup::per_biome`].
    type Section: Setting;

    /// A number that you raise whenever a change to the code moves any result.
    ///
    /// Cached results, world folders and a world's fingerprint go by it, so they outlast a rebuild, and different
    /// programs agree on them. Colours are then taken to matter only to legends; see [`Setup::depend_on_colours`].
    ///
    /// Without a version they go by the program's own bytes, which is never stale, and right while you work on a stage.
    const VERSION: Option<u32> = None;

    /// The names of a tuple's layers, as in `"stage.height"`. The stage's name alone means the first.
    const OUTPUTS: &'static [&'static str] = &[];

    /// What each output is to the world, in order, such as `&[Some(Role::Ground), Some(Role::Water)]`. `None` says that an
    /// output has no role, so that a moisture is never taken for the ground. One that is not listed goes by how it is used.
    const ROLES: &'static [Option<Role>] = &[];

    /// Checks the settings, declares the inputs, and returns the work.
    ///
    /// This runs whenever a pipeline loads, so leave slow preparation to [`Job::prepared`].
    fn build(self, setup: &mut Setup<'_>) -> Result<Job<Self::Output>>;
}

/// What a stage makes: one [`Layer`], or a tuple of up to six.
pub trait Outputs: 'static {
    #[doc(hidden)]
    fn types() -> Vec<LayerType>;

    #[doc(hidden)]
    fn erase(self) -> Vec<AnyLayer>;
}

impl<L: Layer> Outputs for L {
    fn types() -> Vec<LayerType> {
        vec![LayerType::of::<L>()]
    }

    fn erase(self) -> Vec<AnyLayer> {
        vec![AnyLayer::new(self)]
    }
}

macro_rules! tuples {
    ($(($($layer:ident $index:tt),+))*) => {$(
        impl<$($layer: Layer),+> Outputs for ($($layer,)+) {
            fn types() -> Vec<LayerType> {
                vec![$(LayerType::of::<$layer>()),+]
            }

            fn erase(self) -> Vec<AnyLayer> {
                vec![$(AnyLayer::new(self.$index)),+]
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));

/// Makes stages known to every program that links their crate.
///
/// Rust drops a crate that no source names, so such a program needs `use my_stages as _;`.
///
/// A stage shadows a built-in one of the same name, so a new built-in never changes what your pipelines mean. That is
/// because those are registered as `register_stage!(replaceable: Noise)`, which any library of stages may do too.
#[macro_export]
macro_rules! register_stage {
    (replaceable: $($stage:ty),+ $(,)?) => {
        $($crate::register!(StageKind, $stage, true);)+
    };
    ($($stage:ty),+ $(,)?) => {
        $($crate::register!(StageKind, $stage, false);)+
    };
}

/// Makes layer types readable from world folders.
#[macro_export]
macro_rules! register_layer {
    ($($layer:ty),+ $(,)?) => {
        $($crate::register!(LayerType, $layer);)+
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! register {
    ($entry:ident, $type:ty $(, $argument:expr)*) => {
        $crate::host::inventory::submit!($crate::host::$entry::of::<$type>($($argument),*));

        // WebAssembly's linker leaves out an object file that nothing refers to, with its registrations, unless it
        // exports something. The attribute is unsafe only if two exports share a name, which these cannot.
        #[cfg(target_family = "wasm")]
        const _: () = {
            #[unsafe(export_name = concat!(module_path!(), " ", env!("CARGO_PKG_VERSION"), " ", stringify!($entry, $type)))]
            static LINKED: u8 = 0;
        };
    };
}
