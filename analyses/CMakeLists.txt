gadc_component(analyses gadc_ir)
