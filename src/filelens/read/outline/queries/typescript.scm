(function_signature name: (_) @name) @function
(method_signature name: [(property_identifier) (computed_property_name)] @name) @function
(abstract_method_signature name: (property_identifier) @name) @function
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @function
(abstract_class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(internal_module name: (_) @name) @namespace
(module name: (_) @name) @namespace
(ambient_declaration (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
(construct_signature "new" @name) @function
(interface_body (property_signature name: (property_identifier) @name type: (type_annotation (function_type))) @function)
(program (lexical_declaration (variable_declarator
  name: (identifier) @name value: [(as_expression [(object) (array)]) (satisfies_expression [(object) (array)])]) @variable))
(public_field_definition name: (_) @name) @binding
(interface_body (property_signature name: (_) @name) @binding)
(enum_assignment name: (_) @name) @binding
(enum_body name: (_) @name @binding)
