//! The `#[settings]` attribute. Use it through `ecotone_core`, which documents it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Error, Expr, ExprLit, Field, Fields, Lit, Meta, Result, Variant};

/// Makes a struct or an enum readable from RON, and records its fields and their documentation.
#[proc_macro_attribute]
pub fn settings(_: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(item as DeriveInput);
    expand(input).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let ident = input.ident.clone();
    let name = ident.to_string();
    let shape = match &mut input.data {
        Data::Struct(data) => {
            let record = record(&name, &documentation(&input.attrs, &ident)?, &mut data.fields)?;
            quote!(__shape::Shape::Record(#record))
        }
        Data::Enum(data) => {
            let variants = data.variants.iter_mut().map(variant).collect::<Result<Vec<_>>>()?;
            quote!(__shape::Shape::Choice { name: #name, variants: vec![#(#variants),*] })
        }
        Data::Union(_) => return Err(Error::new_spanned(ident, "settings are a struct or an enum")),
    };
    Ok(quote! {
        #[derive(Clone, Debug, ::ecotone_core::host::serde::Deserialize)]
        #[serde(crate = "::ecotone_core::host::serde")]
        #input

        impl ::ecotone_core::shape::Setting for #ident {
            fn shape() -> ::ecotone_core::shape::Shape {
                use ::ecotone_core::shape as __shape;
                #shape
            }
        }
    })
}

fn variant(variant: &mut Variant) -> Result<TokenStream> {
    let doc = documentation(&variant.attrs, &variant.ident)?;
    record(&variant.ident.to_string(), &doc, &mut variant.fields)
}

fn record(name: &str, doc: &str, fields: &mut Fields) -> Result<TokenStream> {
    let form = match fields {
        Fields::Named(_) => quote!(__shape::Form::Named),
        Fields::Unnamed(_) => quote!(__shape::Form::Positional),
        Fields::Unit => quote!(__shape::Form::Bare),
    };
    let members = fields.iter_mut().map(member).collect::<Result<Vec<_>>>()?;
    Ok(quote!(__shape::Record::new(#name, #doc, #form, vec![#(#members),*])))
}

fn member(field: &mut Field) -> Result<TokenStream> {
    let (name, doc) = match &field.ident {
        Some(ident) => (ident.unraw().to_string(), documentation(&field.attrs, ident)?),
        None => (String::new(), String::new()),
    };
    let ty = &field.ty;
    let mut tokens = quote!(__shape::Member::new(#name, #doc, <#ty as __shape::Setting>::shape()));
    for attribute in field.attrs.extract_if(.., |attribute| attribute.path().is_ident("setting")) {
        attribute.parse_nested_meta(|meta| {
            let value: Expr = meta.value()?.parse()?;
            match meta.path.require_ident()?.to_string().as_str() {
                "default" => {
                    let ron = as_ron(&value);
                    tokens.extend(quote!(.default(#ron)));
                }
                "min" => tokens.extend(quote!(.min(f64::from(#value)))),
                "max" => tokens.extend(quote!(.max(f64::from(#value)))),
                "default_to" => {
                    let Expr::Array(roles) = value else {
                        return Err(meta.error("expected a list of roles, such as `[Rivers]`"));
                    };
                    let roles = roles.elems.iter();
                    tokens.extend(quote!(.default_to(&[#(::ecotone_core::Role::#roles),*])));
                }
                "labels" => tokens.extend(quote!(.labels(&#value))),
                "unless" => tokens.extend(quote!(.unless(#value))),
                "confers" => tokens.extend(quote!(.confers(::ecotone_core::Role::#value))),
                _ => {
                    return Err(meta.error(
                        "expected `default`, `min`, `max`, `default_to`, `unless`, `confers` or `labels`",
                    ));
                }
            }
            Ok(())
        })?;
    }
    Ok(tokens)
}

/// A default as RON text. A string literal holds the text itself, for RON that is not also Rust.
fn as_ron(value: &Expr) -> String {
    match value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => text.value(),
        _ => value.to_token_stream().to_string().replace(' ', "").replace(',', ", "),
    }
}

fn documentation(attributes: &[Attribute], owner: &impl ToTokens) -> Result<String> {
    let lines: Vec<String> = attributes
        .iter()
        .filter_map(|attribute| match &attribute.meta {
            Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
                Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
                _ => None,
            },
            _ => None,
        })
        .collect();
    if lines.is_empty() {
        return Err(Error::new_spanned(owner, "add a doc comment: `ecotone stages` shows it to users"));
    }
    Ok(lines.join("\n"))
}
