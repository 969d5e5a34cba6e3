//! Refuses an item that is too large or too deep, before anything recurses over it.

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};
use quote::ToTokens;

use crate::errors::Errors;

/// The deepest that expressions and patterns may nest. Each operator of a chain such as `a + b + c` is a level.
pub const MAX_DEPTH: usize = 100;

/// The most tokens in one `#[kernel]` or `#[device]` item.
const MAX_TOKENS: usize = 50_000;

/// Bounds the parser's recursion, by an estimate that exceeds the true depth. `MAX_DEPTH` is checked exactly later.
const MAX_ESTIMATE: usize = 4 * MAX_DEPTH;

/// The parser uses more stack for a bracket than for an operator.
const BRACKET_WEIGHT: usize = 3;

pub fn too_deep() -> String {
    format!(
        "this is nested more than {MAX_DEPTH} levels deep, the limit for device code; name some parts with `let`, move \
         them into a `#[device]` function, or turn a chain of `else if` into a `match`"
    )
}

/// Gives `item`, or if it is past a limit, `item` with the error for each function's body, so that callers still compile.
pub fn enforce(item: TokenStream, errors: &mut Errors) -> syn::Result<TokenStream> {
    let Err(error) = check(&item) else { return Ok(item) };
    let body = errors.in_place(proc_macro2::Ident::new("_", error.span()), &error).into_token_stream();
    let outline = replace_bodies(item, &body, true);
    check(&outline).map(|()| outline).map_err(|_| error)
}

fn replace_bodies(tokens: TokenStream, body: &TokenStream, is_outermost: bool) -> TokenStream {
    let mut in_function = false;
    let replace = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace && (in_function || is_outermost) => {
            let is_body = std::mem::take(&mut in_function);
            let inside = if is_body { body.clone() } else { replace_bodies(group.stream(), body, false) };
            let mut replaced = Group::new(Delimiter::Brace, inside);
            replaced.set_span(group.span());
            TokenTree::Group(replaced)
        }
        other => {
            in_function |= matches!(&other, TokenTree::Ident(word) if word == "fn");
            other
        }
    };
    tokens.into_iter().map(replace).collect()
}

pub fn check(item: &TokenStream) -> syn::Result<()> {
    let mut count = 0;
    // For each open group: its remaining tokens, the estimate outside it, the estimate now, and that at the last `if`.
    let mut open = vec![(item.clone().into_iter().peekable(), 0, 0, 0)];
    while let Some((tokens, outside, estimate, at_if)) = open.last_mut() {
        let Some(token) = tokens.next() else {
            open.pop();
            continue;
        };
        count += 1;
        if count > MAX_TOKENS {
            let message = format!(
                "this item has more than {MAX_TOKENS} tokens, the limit for device code; split it into several \
                 `#[device]` functions, or move tables into `const` items"
            );
            return Err(syn::Error::new(token.span(), message));
        }
        if *estimate > MAX_ESTIMATE {
            return Err(syn::Error::new(token.span(), too_deep()));
        }
        match token {
            TokenTree::Punct(punct) if matches!(punct.as_char(), ';' | ',') => *estimate = *outside,
            TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint && ":.=".contains(punct.as_char()) => {}
            TokenTree::Punct(_) => *estimate += 1,
            TokenTree::Ident(word) if word == "if" => {
                *estimate += 1;
                *at_if = *estimate;
            }
            // The condition has ended, so a chain costs one level for each arm.
            TokenTree::Ident(word) if word == "else" => *estimate = (*at_if).min(*estimate),
            TokenTree::Ident(word) if NESTING_WORDS.iter().any(|nesting| word == nesting) => *estimate += 1,
            TokenTree::Ident(_) | TokenTree::Literal(_) => {}
            TokenTree::Group(group) => {
                let inside = *estimate + BRACKET_WEIGHT;
                let ends_statement = group.delimiter() == Delimiter::Brace
                    && match tokens.peek() {
                        Some(TokenTree::Ident(word)) => word != "else" && word != "as",
                        Some(TokenTree::Punct(punct)) => "#'".contains(punct.as_char()),
                        _ => true,
                    };
                let is_attribute = matches!(tokens.peek(), Some(TokenTree::Punct(punct)) if punct.as_char() == '#');
                *estimate = if ends_statement || is_attribute { *outside } else { *estimate + 1 };
                open.push((group.stream().into_iter().peekable(), inside, inside, inside));
            }
        }
    }
    Ok(())
}

const NESTING_WORDS: [&str; 6] = ["as", "for", "match", "while", "return", "break"];
