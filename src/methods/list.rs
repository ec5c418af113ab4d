//! What is made from the list of methods.

use serde::Serialize;

use super::Solution;
use crate::pipeline::method::{Solved, Spec};

/// What a [`Model`](crate::Model) can hold: the solution of one method, or a [`Solution`] of any.
pub trait AnySolution: Clone + Serialize + Into<Solution> + Send + Sync {
    /// The method that it is of.
    fn spec(&self) -> &'static Spec;
    #[doc(hidden)]
    fn solved(&self) -> &dyn Solved;
    #[doc(hidden)]
    fn solved_mut(&mut self) -> &mut dyn Solved;
    #[doc(hidden)]
    fn from_any(solution: Solution) -> Option<Self>;
}

/// Takes `module::Type` for each method. The module has a function of its own name that runs the method, and the type
/// implements `Method`. One that has options of its own adds `with Parameters`, the struct that holds them.
macro_rules! methods {
    ($($module:ident::$type:ident $(with $parameters:ident)?,)+) => {
        use $crate::pipeline::method::{Method, Solved, Spec};

        $(
            pub mod $module;
            pub use $module::$type;
        )+

        /// The functions that run the methods.
        pub(crate) mod functions {
            $(pub use super::$module::$module;)+
        }

        /// Every method, in the order that help lists them.
        pub const SPECS: &[&Spec] = &[$($type::SPEC),+];

        /// What some method solved.
        #[derive(Clone, Debug, PartialEq, serde::Serialize)]
        #[serde(untagged)]
        #[non_exhaustive]
        pub enum Solution {
            $(
                #[doc = concat!("That of `", stringify!($module), "`.")]
                $type($type),
            )+
        }

        /// The options that belong to one method alone.
        #[derive(Clone, Debug, Default)]
        #[non_exhaustive]
        pub struct Parameters {
            $($(
                #[doc = concat!("Those of `", stringify!($module), "`.")]
                pub $module: $module::$parameters,
            )?)+
        }

        /// Runs the method of this name, for an interface that is told it at run time.
        pub fn fit_by_name<'a>(
            name: &str,
            inputs: impl Into<$crate::pipeline::FitInputs<'a>>,
            options: &$crate::Options,
        ) -> $crate::Result<$crate::Model> {
            let inputs: $crate::pipeline::FitInputs = inputs.into();
            $(if name == $type::SPEC.command.name {
                return $crate::pipeline::fit::<$type>(inputs, options).map($crate::Model::into_any);
            })+
            $crate::error::refuse!(usage: "there is no method called {name:?}")
        }

        impl Solution {
            /// Parses the solution of a saved model. `None` if there is no method of this name.
            pub(crate) fn read(
                method: &str,
                format: u32,
                document: &impl $crate::model::JsonSource,
            ) -> Option<serde_json::Result<Self>> {
                $(if method == $type::SPEC.command.name {
                    return Some(document.parse().map(|mut solution: $type| {
                        solution.upgrade(format);
                        solution.into()
                    }));
                })+
                None
            }
        }

        impl AnySolution for Solution {
            fn spec(&self) -> &'static Spec {
                match self { $(Self::$type(_) => $type::SPEC,)+ }
            }

            fn solved(&self) -> &dyn Solved {
                match self { $(Self::$type(solution) => solution,)+ }
            }

            fn solved_mut(&mut self) -> &mut dyn Solved {
                match self { $(Self::$type(solution) => solution,)+ }
            }

            fn from_any(solution: Solution) -> Option<Self> {
                Some(solution)
            }
        }

        $(
            impl From<$type> for Solution {
                fn from(solution: $type) -> Self {
                    Self::$type(solution)
                }
            }

            impl AnySolution for $type {
                fn spec(&self) -> &'static Spec {
                    Self::SPEC
                }

                fn solved(&self) -> &dyn Solved {
                    self
                }

                fn solved_mut(&mut self) -> &mut dyn Solved {
                    self
                }

                fn from_any(solution: Solution) -> Option<Self> {
                    if let Solution::$type(own) = solution { Some(own) } else { None }
                }
            }
        )+
    };
}
pub(super) use methods;
