(function_definition name: (_) @name) @function
(class_definition name: (_) @name) @type
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @type
((module (expression_statement (assignment left: (identifier) @name) @variable)) (#match? @name "^_*[A-Z]"))
(assignment left: (identifier) @name) @binding
