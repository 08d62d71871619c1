gadc_component(derive gadc_simplify)
