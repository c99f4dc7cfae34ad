(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(function_expression name: (_) @name) @function
(method_definition name: [(property_identifier) (private_property_identifier) (computed_property_name)] @name) @function
((variable_declarator name: (identifier) @name value: (call_expression function: (identifier) @hook)) @function (#eq? @hook "useCallback"))
(class_declaration name: (_) @name) @type
(class name: (_) @name) @type
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression) (generator_function)]) @function
(variable_declarator name: (identifier) @name value: (class)) @type
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression) (generator_function)]) @function
(assignment_expression
  left: [(identifier) @name (member_expression object: (_) @owner property: (_) @name)]
  right: [(arrow_function) (function_expression) (generator_function)]) @function
(export_statement "default" @name value: [(arrow_function) (function_expression !name) (class !name)]) @function
(export_statement declaration: [
  (lexical_declaration (variable_declarator name: (identifier) @name) @variable)
  (variable_declaration (variable_declarator name: (identifier) @name) @variable)])
(program (lexical_declaration (variable_declarator name: (identifier) @name value: [(object) (array)]) @variable))
(program (lexical_declaration (variable_declarator
  name: (identifier) @name value: (call_expression arguments: (arguments [(arrow_function) (function_expression)]))) @variable))
((program (lexical_declaration (variable_declarator name: (identifier) @name) @variable)) (#match? @name "^[A-Z][A-Z0-9_]+$"))
(variable_declarator name: (identifier) @name) @binding
