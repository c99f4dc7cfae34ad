(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(compact_constructor_declaration name: (_) @name) @function
(annotation_type_element_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(annotation_type_declaration name: (_) @name) @type
(enum_constant name: (_) @name) @member
(field_declaration (modifiers "static" "final") declarator: (variable_declarator name: (_) @name)) @variable
(field_declaration (modifiers "final" "static") declarator: (variable_declarator name: (_) @name)) @variable
(field_declaration declarator: (variable_declarator name: (_) @name)) @binding
(constant_declaration declarator: (variable_declarator name: (_) @name)) @binding
