(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(trait_item name: (_) @name) @type
(type_item name: (_) @name) @type
(associated_type name: (_) @name) @type
(mod_item name: (_) @name) @namespace
(impl_item type: (_) @name) @extension
(macro_definition name: (_) @name) @macro
(const_item name: (_) @name) @variable
(static_item name: (_) @name) @variable
(macro_invocation (token_tree ["fn" "struct" "enum" "trait" "impl" "mod" "type"]) @embedded)
(macro_invocation (token_tree "if" (token_tree ["fn" "struct" "enum" "trait" "impl" "mod" "type"]) @embedded))
(enum_variant name: (_) @name) @binding
(field_declaration name: (_) @name) @binding
