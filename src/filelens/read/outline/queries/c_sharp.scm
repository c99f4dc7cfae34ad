(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(destructor_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function
(operator_declaration "operator" @name) @function
(conversion_operator_declaration "operator" @name) @function
(indexer_declaration "this" @name) @function
(property_declaration name: (_) @name) @function
(event_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @type
(struct_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(delegate_declaration name: (_) @name) @type
(namespace_declaration name: (_) @name) @namespace
(enum_member_declaration name: (_) @name) @member
(field_declaration (modifier "const") (variable_declaration (variable_declarator name: (_) @name))) @variable
(field_declaration (variable_declaration (variable_declarator name: (_) @name))) @binding
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name))) @binding
