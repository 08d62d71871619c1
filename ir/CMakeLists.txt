gadc_component(ir m)
