(class_specifier name: (_) @name body: (_)) @type
(alias_declaration name: (_) @name) @type
(concept_definition name: (_) @name) @type
(namespace_definition name: (_) @name) @namespace
(declaration declarator: (reference_declarator (function_declarator)) @name) @prototype
(field_declaration declarator: [
  (function_declarator)
  (pointer_declarator declarator: (function_declarator))
  (reference_declarator (function_declarator))] @name) @prototype
((function_definition declarator: (function_declarator declarator: (identifier) @test parameters: (parameter_list . (_) @owner . (_) @name .))) @binding (#match? @test "^(TYPED_)?TEST(_[FP])?$"))
